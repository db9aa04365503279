"""Changes in a reader's words, with names in place of ids."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any

import msgspec

from novuslens_pipeline.base.text import hours, listing
from novuslens_pipeline.model import vocabulary as v
from novuslens_pipeline.model.summary import CriticalPath
from novuslens_pipeline.projection.read_model import ReadModel

Row = dict[str, Any]

# Past this many changes, the rest are counted and not read.
CHANGES_READ = 20_000
LONGEST_SPELT_PATH = 12
_ATTRIBUTES = {v.TARGET: "recovery target", v.ACHIEVED: "longest recovery", "allowed": "remit"}
_LABELS = {"added": "New", "changed": "Changed", "removed": "Gone"}


def attribute_words(attribute: str) -> str:
    return _ATTRIBUTES.get(attribute, attribute.replace("_", " "))


def value_words(attribute: str, value: Any) -> str:
    if attribute in (v.TARGET, v.ACHIEVED) and value is not None:
        return hours(float(value))
    if isinstance(value, list):
        return ", ".join(map(str, value)) or "none"
    if isinstance(value, bool):
        return str(value).lower()
    return "none" if value is None else str(value)


def _value_change(subject: str, cited: Callable[[Row], str], was: Row, now: Row) -> str:
    if was and now:
        return f"{subject} changed from {cited(was)} to {cited(now)}."
    return f"{subject} {'is' if now else 'was'} {cited(now or was)}."


@dataclass(frozen=True)
class Section:
    title: str
    # Each is how it changed, a label for that, and a sentence. Further lines give detail.
    rows: list[tuple[str, str, str]]
    left_out: int


class _Words:
    """A method for each kind of change. It is given the id, and what there was and is."""

    def __init__(self, model: ReadModel, changes: list[Row]) -> None:
        self._names = {
            kind: dict(model.db.rows(f"SELECT id, name FROM {kind}s"))
            for kind in ("cell", "domain")
        }
        for change in (each for each in changes if each["kind"] in self._names):
            self._names[change["kind"]][change["id"]] = (change["after"] or change["before"])[
                "name"
            ]

    def name(self, cell: str) -> str:
        return str(self._names["cell"].get(cell, cell))

    def _value(self, attribute: str, value: Any) -> str:
        if attribute == "domains":
            value = [self._names["domain"].get(domain, domain) for domain in value]
        elif attribute in (v.OWNER, v.PARENT) and value:
            value = self.name(value)
        return value_words(attribute, value)

    def _moves(self, was: Row, now: Row) -> str:
        def phrases() -> Iterator[str]:
            for key in (key for key in now if was[key] != now[key]):
                if key in ("stale", "declared"):
                    yield f"it is {'now' if now[key] else 'no longer'} {key}"
                else:
                    old, new = (self._value(key, side[key]) for side in (was, now))
                    yield f"{attribute_words(key)} changed from {old} to {new}"

        return "; ".join(phrases())

    def _chain(self, path: Row) -> str:
        names = [self.name(cell) for cell in path["cells"]]
        if names[LONGEST_SPELT_PATH:]:
            names = [*names[:4], f"({len(names) - 5} more)", names[-1]]
        return f"{' → '.join(names)} ({msgspec.convert(path, CriticalPath).describe()})"

    def path(self, _: str, was: Row, now: Row) -> str:
        if not (was and now):
            return f"{self._chain(was or now)}."
        if was["cells"] == now["cells"]:
            old, new = (msgspec.convert(side, CriticalPath).describe() for side in (was, now))
            return f"It is the same chain, now with {new}.\nIt had {old}."
        moves = []
        for words, has, lacks in (("Now on it", now, was), ("No longer on it", was, now)):
            others = set(lacks["cells"])
            if cells := [self.name(cell) for cell in has["cells"] if cell not in others]:
                moves.append(f"{words}: {listing(cells)}.")
        lead = " ".join(moves) or "The same cells, in another order."
        return f"{lead}\nIt is now {self._chain(now)}.\nIt was {self._chain(was)}."

    def flag(self, cell: str, was: Row, now: Row) -> str:
        return f"{now['summary']}." if now else f"{self.name(cell)} is no longer flagged."

    def finding(self, _: str, was: Row, now: Row) -> str:
        if was and now and was["summary"] != now["summary"]:
            return f"{now['summary']}\nBefore: {was['summary']}"
        return str((now or was)["summary"])

    def document(self, _: str, was: Row, now: Row) -> str:
        if not now:
            return f"“{was['title']}” counts again: its replacement was taken back."
        return f"“{now['title']}” was replaced by “{now['by_title']}”.\nWhy: {now['reason']}"

    def feed(self, source: str, was: Row, now: Row) -> str:
        if was and now:
            return f"{source} is now {now['state']}. It was {was['state']}."
        return f"{source} is {now['state']}." if now else f"{source} no longer counts."

    def cell(self, cell: str, was: Row, now: Row) -> str:
        if was and now:
            return f"{now['name']}: {self._moves(was, now)}."
        item = now or was
        about = [item["name"], item["kind"] if item["declared"] else "not declared by any input"]
        about += [item["status"]] * (item["status"] != v.ACTIVE)
        for words, key in (("owned by", v.OWNER), ("part of", v.PARENT)):
            about += [f"{words} {self.name(item[key])}"] if item[key] else []
        return f"{about[0]} ({', '.join(about[1:])})."

    def domain(self, _: str, was: Row, now: Row) -> str:
        if was and now:
            return f"{now['name']}: {self._moves(was, now)}."
        item = now or was
        target = (
            item[v.TARGET] is not None and f", with a recovery target of {hours(item[v.TARGET])}"
        )
        return f"{item['name']}{target or ''}."

    def dependency(self, _: str, was: Row, now: Row) -> str:
        def rounded(side: Row) -> Row:
            counts = {key: f"{side[key]:,}" for key in ("handoffs", "calls")}
            return side | counts | {"weight": f"{side['weight']:.2f}"}

        item = now or was
        start, end = self.name(item["from"]), self.name(item["to"])
        if was and now:
            moves = self._moves(rounded(was), rounded(now)) or "its weight moved slightly"
            return f"{start} depends on {end}: {moves}."
        verb = "depends" if now else "depended"
        return f"{start} {verb} on {end} (weight {item['weight']:.2f}, {item['evidence']})."

    def fact(self, _: str, was: Row, now: Row) -> str:
        def cited(side: Row) -> str:
            value = value_words(side["attribute"], side["value"])
            told = f" by {side['speaker']}" if side["speaker"] else ""
            return (
                f"{value} ({side['evidence']}{told}, {side['source']}{', stale' * side['stale']})"
            )

        item = now or was
        subject = f"{self.name(item['cell'])}: {attribute_words(item['attribute'])}"
        return _value_change(subject, cited, was, now)

    def score(self, _: str, was: Row, now: Row) -> str:
        def cited(side: Row) -> str:
            rule = f"{side['mapping']}, revision {side['revision']}{', stale' * side['stale']}"
            return f"{round(side['value'], 1):g} ({rule})"

        item = now or was
        return _value_change(f"{self.name(item['cell'])}: {item['dimension']}", cited, was, now)


def _label(change: Row) -> str:
    was, now = change["before"], change["after"]
    if change["kind"] == "finding" and not now:
        return "Aged out" if change["aged_out"] else "Cleared"
    if change["kind"] == "document":
        return "Replaced" if now else "Restored"
    if change["kind"] == "finding" and was and was["status"] != now["status"]:
        return "Resolved" if now["status"] == "resolved" else "Reopened"
    return _LABELS[change["change"]]


def _weightiest_first(change: Row) -> float:
    was, now = change["before"] or {}, change["after"] or {}
    if change["kind"] == "finding":
        return v.FINDING_KINDS.index((now or was)["kind"])
    return -abs(float(now.get("weight", 0) - was.get("weight", 0)))


def change_sections(model: ReadModel, changes: list[Row], most: int) -> list[Section]:
    """Up to `most` each of the new, changed and gone, so that none crowds out another."""
    words = _Words(model, changes)
    kinds: dict[str, tuple[str, Callable[[str, Row, Row], str]]] = {
        "path": ("The critical path", words.path),
        "flag": ("Small teams on it", words.flag),
        "finding": ("Findings", words.finding),
        "document": ("Documents", words.document),
        "cell": ("Teams, services, suppliers and agents", words.cell),
        "dependency": ("Dependencies", words.dependency),
        "fact": ("Targets and other facts", words.fact),
        "score": ("Scores", words.score),
        "domain": ("Domains", words.domain),
        "feed": ("Sources", words.feed),
    }
    sections = []
    for kind, (title, sentence) in kinds.items():
        own = sorted((each for each in changes if each["kind"] == kind), key=_weightiest_first)
        shown = [c for how in _LABELS for c in [c for c in own if c["change"] == how][:most]]
        rows = [
            (c["change"], _label(c), sentence(c["id"], c["before"] or {}, c["after"] or {}))
            for c in shown
        ]
        sections += [Section(title, rows, len(own) - len(rows))] * bool(own)
    return sections
