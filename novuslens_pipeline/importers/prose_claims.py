"""Finding the plainly labelled values in a document. Nothing is guessed."""

import re
from collections.abc import Iterator
from dataclasses import dataclass

from novuslens_pipeline.formats.prose import Block, Grid, Heading, Paragraph
from novuslens_pipeline.importers.prose_values import (
    DURATION,
    attribute_of,
    is_hedged,
    listed_names,
    plain_words,
)
from novuslens_pipeline.twin import vocabulary as v

_LABELLED = re.compile(r"(.{2,60}?)\s*(?::|=|\s[-\u2013\u2014]\s)\s*(.*)")
_SUBJECT_HEADERS = re.compile(
    r"(?:business )?(?:service|system|component|application|cell|process|supplier)(?: name| id)?"
)
_NAME_HEADERS = re.compile(rf"name|dependency|{_SUBJECT_HEADERS.pattern}")
_RTO_SENTENCE = re.compile(
    r"(?:\b(?:the|our|its|has an?|with an?)\s+|^)(?:rto|recovery time objective)(?: \([^()]*\))?"
    r"(?: for (?P<about>.{1,60}?))? (?:is(?: set (?:at|to))?|of) (?P<value>.+?)"
    r"(?=,? and (?:the|our|its|an?) |[,;] |\.?$)",
    re.IGNORECASE,
)
_VERB_SENTENCE = re.compile(
    r"(?P<about>.{1,60}?) (?:is )?(?P<label>owned by|depends on|relies on) (?P<value>.+?)"
    r"(?=,? and (?:is|it|has|depends|relies) |\.?$)",
    re.IGNORECASE,
)
_ITSELF = re.compile(r"it|we|(?:this|the|our) (?:service|system|application|platform|team)")


@dataclass(frozen=True)
class Mention:
    """A labelled value, not yet judged. Without a subject it is about the document's own."""

    attribute: str
    label: str
    value: str
    quote: str
    subject: str | None = None
    # The headings above it, any of which may hedge it.
    under: str = ""


def labelled_mentions(
    label: str, value: str, quote: str, subject: str | None = None
) -> Iterator[Mention]:
    if attribute := attribute_of(label):
        for each in (listed_names(value) if attribute == v.DEPENDS_ON else [value.strip()]) or [""]:
            yield Mention(attribute, label, each, quote, subject)


def _from_grid(rows: list[list[str]], section: str | None) -> Iterator[Mention]:
    head = [plain_words(header) for header in rows[0]]
    subject = next((n for n, h in enumerate(head) if _SUBJECT_HEADERS.fullmatch(h)), None)
    labelled = [n for n, header in enumerate(head) if attribute_of(header)]
    if (
        section == v.DEPENDS_ON
        and head
        and _NAME_HEADERS.fullmatch(head[0])
        and not (
            subject is not None and any(attribute_of(head[n]) == v.DEPENDS_ON for n in labelled)
        )
    ):
        # Its other columns are about each dependency, and not about the document's subject.
        subject, labelled = 0, [n for n in labelled if n]
        for row in rows[1:]:
            yield Mention(v.DEPENDS_ON, "", row[0], " | ".join(row))
    elif subject is None and len(rows) == 2 and len(labelled) > 1:
        for column in labelled:
            yield from labelled_mentions(
                rows[0][column], rows[1][column], f"{rows[0][column]}: {rows[1][column]}"
            )
        return
    is_pairs = len(head) == 2 and (not labelled or labelled == [0])
    if subject is None or is_pairs or not labelled:
        for row in (row for row in rows if len(row) > 1):
            if not attribute_of(row[1]):
                yield from labelled_mentions(row[0], row[1], " | ".join(row))
        return
    for row in rows[1:]:
        for column in (n for n in labelled if max(n, subject) < len(row)):
            quote = f"{row[subject]} | {rows[0][column]}: {row[column]}"
            remarks = " ".join(text for n, text in enumerate(row) if n not in (*labelled, subject))
            quote += f" | {remarks}" if is_hedged(remarks) else ""
            yield from labelled_mentions(rows[0][column], row[column], quote, row[subject])


def _is_subject(about: str | None, cell: str | None) -> bool:
    words = plain_words(about or "it")
    return bool(_ITSELF.fullmatch(words)) or words.removeprefix("the ") == plain_words(cell or "")


def _from_sentences(text: str, cell: str | None) -> Iterator[Mention]:
    for sentence in re.split(r"(?<=[.!?])\s+", text):
        found = _RTO_SENTENCE.search(sentence)
        if found:
            before = sentence[: found.start()].strip()
            about = found["about"] or (before if found[0].lower().startswith("has") else None)
            if _is_subject(about, cell):
                yield Mention(v.TARGET, "", found["value"], sentence)
        found = _VERB_SENTENCE.match(sentence)
        if found and _is_subject(found["about"], cell):
            yield from labelled_mentions(found["label"], found["value"], sentence)


def _from_paragraph(block: Paragraph, section: str | None, cell: str | None) -> Iterator[Mention]:
    running = []
    for line in block.lines:
        labelled = _LABELLED.fullmatch(line)
        if labelled and attribute_of(labelled[1]):
            if labelled[2] or attribute_of(labelled[1]) != v.DEPENDS_ON:
                yield from labelled_mentions(labelled[1], labelled[2], line)
        else:
            running.append(line)
    text = " ".join(running)
    found = list(_from_sentences(text, cell))
    yield from found
    if found or not text:
        return
    durations = [duration[0] for duration in re.finditer(DURATION, text, re.IGNORECASE)]
    if section == v.DEPENDS_ON and block.depth == 1:
        yield Mention(v.DEPENDS_ON, "", text, text)
    elif section == v.TARGET and len(durations) == 1 and not re.search(r"(?i)\brpo\b|point", text):
        # Under the heading, with one duration: alone, or as the time to recover within.
        promises = re.search(r"(?i)\b(?:recover|restor|resum)\w*\b[^.]*\bwithin\b", text)
        qualified = re.search(rf"(?i)(?:\bto|\bor|\band|[-\u2013]) {re.escape(durations[0])}", text)
        if not qualified and (promises or text.strip(" .") == durations[0]):
            yield Mention(v.TARGET, "", durations[0], text)
    elif section == v.OWNER and len(text.split()) <= 4:
        yield Mention(v.OWNER, "", text, text)


def find_mentions(blocks: list[Block], cell: str | None) -> Iterator[Mention]:
    above: list[Heading] = []
    # A line such as "Depends on:" heads the list that follows it.
    lead_in, lead_depth = "", 0
    for block in blocks:
        found: list[Mention] = []
        if isinstance(block, Heading):
            above = [*(heading for heading in above if heading.level < block.level), block]
            lead_in = ""
            if len(above) > 1 and attribute_of(above[-2].text) == v.DEPENDS_ON:
                if not attribute_of(block.text):
                    quote = f"{above[-2].text}: {block.text}"
                    found = [Mention(v.DEPENDS_ON, "", block.text, quote)]
            elif labelled := _LABELLED.fullmatch(block.text):
                found = (
                    list(labelled_mentions(labelled[1], labelled[2], block.text))
                    if labelled[2]
                    else []
                )
        else:
            if isinstance(block, Paragraph) and block.depth <= lead_depth:
                lead_in, lead_depth = "", 0
            section = attribute_of(lead_in or (above[-1].text if above else ""))
            if isinstance(block, Grid):
                found = list(_from_grid(block.rows, section)) if block.rows else []
            elif block.lines:
                within = Paragraph(block.lines, block.depth - lead_depth)
                found = list(_from_paragraph(within, section, cell))
                if block.lines[-1].endswith(":") and not (
                    section and not block.depth and not lead_in
                ):
                    lead_in, lead_depth = block.lines[-1], block.depth
        # A dependency's own section speaks of that dependency.
        inside = [
            h.text
            for h, up in zip(above[1:], above, strict=False)
            if attribute_of(up.text) == v.DEPENDS_ON and not attribute_of(h.text)
        ]
        subject = inside[0] if inside and not isinstance(block, Heading) else None
        under = " / ".join([*(heading.text for heading in above), lead_in])
        for m in found:
            yield Mention(m.attribute, m.label, m.value, m.quote, m.subject or subject, under)
