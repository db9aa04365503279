"""Text to ids, numbers and times, a column at a time. What cannot be read becomes null."""

import polars as pl

from novuslens_pipeline.base.text import EMAIL_MARK, EMAIL_PATTERN, fold
from novuslens_pipeline.formats.options import Options

_TIME_FORMATS = (
    "%Y-%m-%dT%H:%M:%SZ",
    "%Y-%m-%dT%H:%M:%S%.f%#z",
    "%Y-%m-%dT%H:%M:%S%.f",
    "%Y-%m-%dT%H:%M%#z",
    "%Y-%m-%dT%H:%M",
    "%Y-%m-%d",
)
_SWITCHES = dict.fromkeys(("true", "yes", "y", "1"), True) | dict.fromkeys(
    ("false", "no", "n", "0"), False
)


def folded(text: pl.Series) -> pl.Series:
    """`fold`, for a column. Only what is not ASCII needs Python's Unicode rules."""
    quick = text.str.strip_chars().str.to_lowercase()
    wide = text.str.len_bytes() != text.str.len_chars()
    if not wide.any():
        return quick
    spellings = text.filter(wide)
    forms = {spelling: fold(spelling) for spelling in spellings.unique()}
    return quick.scatter(wide.arg_true(), spellings.replace(forms))


def has_email(text: pl.Series) -> pl.Series:
    return (scrubbed(text) != text).fill_null(False)


def scrubbed(text: pl.Series) -> pl.Series:
    if not text.str.contains("[@\uff20]").any():
        return text
    return text.str.replace_all(EMAIL_PATTERN, EMAIL_MARK)


def numbers(text: pl.Series, options: Options, tabular: bool) -> pl.Series:
    parsed = text.cast(pl.Float64, strict=False)
    return parsed.set(~parsed.is_finite().fill_null(True), None)


def switches(text: pl.Series) -> pl.Series:
    return text.str.to_lowercase().replace_strict(_SWITCHES, default=None, return_dtype=pl.Boolean)


def times(text: pl.Series, options: Options) -> pl.Series:
    parsed = pl.Series(text.name, dtype=pl.Datetime("us")).extend_constant(None, len(text))
    for spelling in _TIME_FORMATS:
        unread = parsed.is_null() & text.is_not_null()
        if not unread.any():
            break
        rest = text.filter(unread).str.to_uppercase().str.replace(r"^(\d{4}-\d\d-\d\d) ", "${1}T")
        read = rest.str.to_datetime(spelling, strict=False, time_unit="us")
        parsed.scatter(unread.arg_true(), read.dt.replace_time_zone(None))
    return parsed.set(~parsed.dt.year().is_between(1900, 8000).fill_null(True), None)
