"""Text in any encoding to UTF-8. Where the bytes could mean several things, the sender says."""

import codecs
import re

from novuslens_pipeline.base.errors import Refusal

_STEP = 1 << 20
_MARKS = (
    (codecs.BOM_UTF32_LE, "utf-32"),
    (codecs.BOM_UTF32_BE, "utf-32"),
    (codecs.BOM_UTF16_LE, "utf-16"),
    (codecs.BOM_UTF16_BE, "utf-16"),
    (codecs.BOM_UTF8, "utf-8"),
)
_OTHER_FILES = {
    b"PK\x03\x04": "a ZIP archive or an Office file",
    b"\xd0\xcf\x11\xe0": "an old or password-protected Office file",
    b"%PDF": "a PDF",
    b"PAR1": "a Parquet file",
    b"BZh9": "packed with bzip2",
    b"\xfd7zXZ": "packed with xz",
    b"\x28\xb5\x2f\xfd": "packed with Zstandard",
    b"\x1f\x8b": "packed with gzip twice",
}
# What Western text does not do, and other code pages read as Windows-1252 soon do.
_NOT_WESTERN = re.compile(
    rb"[\x81\x8d\x8f\x90\x9d\x83\x86-\x8b\x8e\x98\x9a\x9b\x9e\x9f\xa4\xa6\xa8\xac\xaf\xb8]"
    rb"|[\xc0-\xff]{4}"
    rb"|(?<=[a-z])[\xc0-\xd6\xd8-\xde\x8c]"
    rb"|(?<=[A-Za-z])[\x80\x82\x84\xa1-\xa3\xa5\xa7\xb1\xb5\xb6\xb9\xbc-\xbf]"
    rb"|(?<=[A-Za-z])[\x85\x91\x93-\x95\x99\xa9-\xab\xae\xb0\xb2\xb3\xba\xbb\xf7][a-z]"
    rb"|[\x82\xa3\xa5\xb3\xb9\xbc-\xbe][a-z\xe0-\xff]"
    rb"|[\xc2-\xc5][\x80-\xbf]|\xe2[\x80-\xbf]{2}"
)
_BINARY = re.compile(rb"[\x00-\x08\x0e-\x19]")


def is_encoding(name: str) -> bool:
    try:
        return codecs.lookup(name).name not in ("idna", "punycode") and bool("a".encode(name))
    except (LookupError, ValueError):
        return False


def _is_utf8(data: bytes) -> bool:
    if data.isascii():
        return True
    decoder = codecs.getincrementaldecoder("utf-8")()
    try:
        for at in range(0, len(data), _STEP):
            decoder.decode(data[at : at + _STEP])
    except UnicodeDecodeError:
        return False
    # In Windows-1252 a last letter such as é looks like the start of a longer character.
    if decoder.getstate()[0] and not data[:-3].isascii():
        raise Refusal("it is cut short, in the middle of a character", "Export it again, whole")
    return not decoder.getstate()[0]


def _wide_encoding(head: bytes) -> str | None:
    """UTF-16 without its mark shows by where the zero bytes fall."""
    even, odd = head[::2].count(0), head[1::2].count(0)
    if max(even, odd) * 4 > len(head) and min(even, odd) * 10 < max(even, odd):
        return "utf-16-le" if odd > even else "utf-16-be"
    return None


def _recoded(data: bytes, encoding: str) -> bytes:
    try:
        return data.decode(encoding).encode()
    except UnicodeError as error:
        before = data[: getattr(error, "start", 0)].decode(encoding, "ignore")
        raise Refusal(
            f"it is cut short, or is not {encoding} text throughout",
            "Export it again as UTF-8, or give the right --encoding",
            row=before.count("\n") + 1,
        ) from None


def _refuse_unless_western(data: bytes) -> None:
    if not (odd := _NOT_WESTERN.search(data)):
        return
    from charset_normalizer import from_bytes  # Slow to import, and seldom needed.

    start = data.rfind(b"\n", 0, odd.start()) + 1
    likely = from_bytes(data[start : start + 50_000]).best()
    guess = f" (it may be {likely.encoding})" if likely else ""
    raise Refusal(
        f"it is not UTF-8 text, and its encoding cannot be told for certain{guess}",
        "Save it as UTF-8, or give --encoding, such as cp1252, cp1250, cp1251 or mac-roman",
        row=data.count(b"\n", 0, start) + 1,
    )


def as_utf8(data: bytes, stated: str | None) -> tuple[bytes, tuple[str, ...]]:
    """The text, and a note if its encoding was assumed. Plain UTF-8 is not copied."""
    for magic, kind in _OTHER_FILES.items():
        if data.startswith(magic):
            raise Refusal(f"it is {kind}, and not text", "Unpack it, or save it as CSV or JSON")
    marked = next((name for mark, name in _MARKS if data.startswith(mark)), None)
    encoding = marked or stated or _wide_encoding(data[:4096])
    notes: tuple[str, ...] = ()
    # Accents that are sound as UTF-8 are UTF-8, whatever was stated for a folder's other files.
    may_be_utf8 = encoding in (None, "utf-8") or not (marked or b"\x00" in data or data.isascii())
    if may_be_utf8 and _is_utf8(data):
        pass
    elif encoding:
        data = _recoded(data, encoding)
    elif not _BINARY.search(data, 0, _STEP):
        _refuse_unless_western(data)
        data = _recoded(data, "cp1252")
        notes = ("not UTF-8, so read as Windows-1252; if accents look wrong, give --encoding",)
    else:
        data = b"\x00"
    if b"\x00" in data:
        raise Refusal("it is not text, or it is damaged", "Export it again, as UTF-8 text")
    # The last is the end-of-file mark of old Windows tools.
    return data.removeprefix(codecs.BOM_UTF8).removeprefix(codecs.BOM_UTF8).rstrip(b"\x1a"), notes
