"""What a source adds to its names, learnt from the names themselves."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from novuslens_pipeline.twin.names import words as w
from novuslens_pipeline.twin.names.index import CellIndex, Fit
from novuslens_pipeline.twin.names.words import Words

FEWEST_SHARING = 3
_MOST_ADDED = 4
# Ways of spelling that count only where a source makes a habit of them.
REORDERS, USES_INITIALS = " reorders", " uses initials"


class Reading(NamedTuple):
    """A name spells a cell once the words in `added` and a legal form are set aside."""

    fit: Fit
    core: Words
    added: Words
    forms: frozenset[str]

    @property
    def needs(self) -> set[str]:
        """The habits that it takes a source to have."""
        is_team = self.fit.spelling.cell.kind == "team"
        needs = {w.shape(word) for word in self.added if not (is_team and word in w.FOR_A_TEAM)}
        if self.fit.reordered:
            needs.add(REORDERS)
        if len(self.core) == 1 and any(" " in meant for _, meant in self.fit.changes):
            needs.add(USES_INITIALS)
        return needs


def common_edges(names: Iterable[Words]) -> set[str]:
    """The shapes that several names have near an end. Only these can be habits."""
    edges = Counter(
        each
        for parts in names
        for each in {*map(w.shape, parts[:_MOST_ADDED] + parts[-_MOST_ADDED:])}
    )
    return {each for each, count in edges.items() if count >= FEWEST_SHARING} | w.FOR_A_TEAM


def cuts(parts: Words, edges: set[str]) -> Iterator[tuple[Words, Words]]:
    """Each (core, added) that leaves out only such words, with the fewest left out first."""

    def run(some: Words) -> int:
        return next((at for at, word in enumerate(some) if w.shape(word) not in edges), len(some))

    before, after = run(parts[:_MOST_ADDED]), run(parts[::-1][:_MOST_ADDED])
    sizes = [(a, b) for a in range(before + 1) for b in range(after + 1) if a + b < len(parts)]
    for start, end in sorted(sizes, key=sum):
        yield parts[start : len(parts) - end], parts[:start] + parts[len(parts) - end :]


def contrasts(read: Iterable[tuple[Words, Reading]]) -> set[tuple[Words, str]]:
    """Each (name, shape) where another name for that cell differs in that added word alone.

    Whoever writes both `Sales Leeds` and `Sales York` means two things by them.
    """
    by_cell: dict[str, dict[Words, set[str]]] = defaultdict(dict)
    for parts, reading in read:
        by_cell[reading.fit.spelling.cell.id][parts] = set(reading.added) - w.FOR_A_TEAM
    found = set()
    for names in by_cell.values():
        alike: dict[frozenset[str], set[str]] = defaultdict(set)
        for added in names.values():
            alike[frozenset(added)].add("")
            for word in added:
                alike[frozenset(added - {word})].add(word)
        found |= {
            (parts, w.shape(word))
            for parts, added in names.items()
            for word in added
            if len(alike[frozenset(added - {word})]) > 1
        }
    return found


@dataclass(frozen=True)
class Habits:
    shared: set[str]
    contrasted: set[tuple[Words, str]]


def learn(read: Sequence[tuple[Words, Reading]], total: int, cells: CellIndex) -> Habits:
    """From the best readings of one source's names, of which there are `total`."""
    contrasted = contrasts(read)
    against = Counter(each for _, each in contrasted)
    uses: dict[str, list[Reading]] = defaultdict(list)
    for _, reading in read:
        for each in reading.needs:
            uses[each].append(reading)

    def is_habit(word: str, readings: list[Reading]) -> bool:
        if w.tells_apart(word) and not (len(word) == 1 and word.isalpha()):
            return False
        if against[word] * 3 > len(readings):
            return False
        kind = Counter(r.fit.spelling.cell.kind for r in readings).most_common(1)[0][0]
        known = cells.vocabulary[kind]
        if word in w.PLACES and not w.PLACES.isdisjoint(known):
            return False
        # `Payments Legal` is a team that the chart lacks, more likely than it is `Payments`.
        telling = {r.fit.spelling.cell.id for r in readings if not cells.has_longer(r.core)}
        has_meaning = word in known or word in w.PLACES or word in w.LIVE or len(word) == 1
        enough = total * 0.6 if has_meaning and word != "#" else min(total * 0.1, 20)
        return len(telling) >= max(FEWEST_SHARING, enough)

    return Habits({word for word, each in uses.items() if is_habit(word, each)}, contrasted)
