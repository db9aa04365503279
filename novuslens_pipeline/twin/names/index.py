"""The declared cells, arranged so that no name is compared with all of them."""

import re
from bisect import bisect_left
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import cached_property
from itertools import product
from typing import NamedTuple

from rapidfuzz import fuzz, process
from rapidfuzz.distance import OSA

from novuslens_pipeline.twin.names import words as w
from novuslens_pipeline.twin.names.words import Words

# Up to this many spellings, a name that fits none is compared with them all.
_FEW = 1000
_POOL = 200
_NEIGHBOURS = 5
_LEAST_ALIKE = 62
_LEAST_ALIKE_UNSPACED = 85
_MOST_WORDS = 7
_LONGEST_INITIALS = 5


class Target(NamedTuple):
    """A declared cell."""

    id: str
    name: str
    kind: str
    active: bool = True
    aliases: Sequence[str] = ()


class Spelling(NamedTuple):
    """A cell's name or alias, less the words in `dropped`."""

    cell: Target
    words: Words
    dropped: Words = ()
    forms: frozenset[str] = frozenset()


class Fit(NamedTuple):
    """Words that spell a cell, with each (word, the cell's words for it) where they differ."""

    spelling: Spelling
    changes: tuple[tuple[str, str], ...] = ()
    reordered: bool = False


def _shared_edges(named: Sequence[Words]) -> set[str]:
    """The shapes with which most of these names begin or end."""
    edges = Counter(part for parts in named if parts[1:] for part in (parts[0], parts[-1]))
    shapes = Counter[str]()
    for part, count in edges.items():
        shapes[w.shape(part)] += count
    shared = {each for each, count in shapes.items() if count >= max(5, len(named) * 0.6)}
    return {each for each in shared if not w.tells_apart(each) and each not in w.PLACES}


def _spellings(cell: Target, parts: Words, shared: set[str]) -> Iterator[Spelling]:
    parts, forms = w.without_fillers(parts), frozenset[str]()
    if cell.kind == "supplier":
        parts, forms = w.without_legal_form(parts)
    yield Spelling(cell, parts, (), forms)
    idle = {"supplier": w.PLACES, "team": w.FOR_A_TEAM}.get(cell.kind, frozenset())
    start, end = 0, len(parts)
    # A number at the end says which one, however many have it.
    while end > 1 and (parts[end - 1] in idle or parts[end - 1] in shared):
        end -= 1
        yield Spelling(cell, parts[:end], parts[end:], forms)
    if end > 1 and (
        (shared and w.shape(parts[0]) in shared) or (cell.kind == "team" and parts[0] in idle)
    ):
        start = 1
    if start and parts[start].isalpha():
        yield Spelling(cell, parts[start:end], parts[:start] + parts[end:], forms)


class CellIndex:
    def __init__(self, cells: Iterable[Target]) -> None:
        self.same: dict[str, list[Target]] = defaultdict(list)
        self.vocabulary: dict[str, set[str]] = defaultdict(set)
        self._keyed: dict[str, list[Spelling]] = defaultdict(list)
        self._by_initials: dict[str, list[Spelling]] = defaultdict(list)
        self._with_word: dict[str, list[Spelling]] = defaultdict(list)
        self._placed: dict[tuple[str, int], dict[str, list[Spelling]]] = {}
        self._meanings: dict[str, set[str]] = {}
        self._all: list[Spelling] = []
        by_kind: dict[str, list[tuple[Target, Words]]] = defaultdict(list)
        for cell in cells:
            spelt = {text.casefold() for text in (cell.name, *cell.aliases)}
            by_kind[cell.kind] += [(cell, parts) for parts in map(w.words, sorted(spelt)) if parts]
            if cell.id not in spelt:
                self.same[w.run_together(w.words(cell.id))].append(cell)
        for kind, named in by_kind.items():
            shared = _shared_edges([parts for _, parts in named])
            for cell, parts in named:
                self.same[w.run_together(parts)].append(cell)
                self.vocabulary[kind].update(parts)
                for spelling in _spellings(cell, parts, shared):
                    self._add(spelling)

    def _add(self, spelling: Spelling) -> None:
        parts = spelling.words
        self._keyed[w.run_together(parts)].append(spelling)
        self._by_initials["".join([part[0] for part in parts])].append(spelling)
        if not spelling.dropped:
            self._all.append(spelling)
            for part in parts:
                self._with_word[part].append(spelling)

    @cached_property
    def _by_letter(self) -> dict[str, tuple[list[str], str]]:
        found = defaultdict(list)
        for word in filter(str.isalpha, self._with_word):
            found[word[0]].append(word)
        return {letter: (each, "\n" + "\n".join(each)) for letter, each in found.items()}

    @cached_property
    def _keys(self) -> list[str]:
        return sorted(self._keyed)

    def meanings(self, word: str) -> set[str]:
        """The cells' words that this one is, shortens or misspells."""
        if word not in self._meanings:
            self._meanings[word] = {word, *self._other_meanings(word)}
        return self._meanings[word]

    def _other_meanings(self, word: str) -> Iterator[str]:
        if not word.isalpha() or w.tells_apart(word) or word in w.PLACES:
            return
        known, lines = self._by_letter.get(word[0], ([], ""))
        # A word that cells use in its own right is no short form of another.
        is_own = word in self._with_word
        if len(word) <= 3 or not is_own:
            pattern = word[0] + "".join(f"[^{letter}\n]*{letter}" for letter in word[1:])
            if len(word) <= 5 or not re.search("[aeiou]", word[1:]):
                yield from (x for x in re.findall(f"\n({pattern}.*)", lines) if w.shortens(word, x))
        if is_own:
            near = [x for x in (f"{word}s", word.removesuffix("s")) if x in self._with_word]
        else:
            close = process.extract(word, known, scorer=OSA.distance, score_cutoff=1, limit=None)
            near = [other for other, _, _ in close]
        yield from (x for x in near if w.respells(word, x) and not w.tells_apart(x))

    def _with(self, initials: str, place: int, word: str) -> list[Spelling]:
        """The spellings with these initials that have a meaning of the word at this place."""
        if (initials, place) not in self._placed:
            self._placed[initials, place] = defaultdict(list)
            for spelling in self._by_initials[initials]:
                self._placed[initials, place][spelling.words[place]].append(spelling)
        placed = self._placed[initials, place]
        return [each for meant in placed.keys() & self.meanings(word) for each in placed[meant]]

    def _shortened(self, parts: Words) -> Iterator[Fit]:
        """Each word stands for one of a cell's, or is the initials of several."""
        ways = [
            (part[0], part)
            if 2 <= len(part) <= _LONGEST_INITIALS and part.isalpha() and not w.tells_apart(part)
            else (part[0],)
            for part in parts
        ]
        for letters in product(*ways):
            initials = "".join(letters)
            if initials not in self._by_initials:
                continue
            places = [len("".join(letters[:at])) for at in range(len(parts))]
            steps = list(zip(parts, places, map(len, letters), strict=True))
            whole = [(place, part) for part, place, size in steps if size == 1]
            found = self._with(initials, *whole[0]) if whole else self._by_initials[initials][:50]
            for place, part in whole[1:]:
                meant = self.meanings(part)
                found = [each for each in found if each.words[place] in meant]
            for each in found:
                pairs = [(part, " ".join(each.words[at : at + size])) for part, at, size in steps]
                yield Fit(each, tuple(pair for pair in pairs if pair[0] != pair[1]))

    def fits(self, parts: Words) -> list[Fit]:
        """The cells that these words spell: as they are, or else shortened, or else reordered."""
        if exact := self._keyed.get(w.run_together(parts)):
            return [Fit(each) for each in exact]
        if shortened := list(self._shortened(parts)) if len(parts) <= _MOST_WORDS else []:
            return shortened
        turned = {w.run_together(parts[at:] + parts[:at]) for at in range(1, len(parts))}
        return [Fit(each, reordered=True) for key in turned for each in self._keyed.get(key, ())]

    def has_longer(self, parts: Words) -> bool:
        """Whether several cells' names are these words and more, as a division's teams' are."""
        key = w.run_together(parts)
        at = bisect_left(self._keys, key) + 1
        after = (self._keyed[other][0].words for other in self._keys[at : at + 20])
        return sum(other[: len(parts)] == parts for other in after) >= 2

    def alike(self, parts: Words, limit: int, may_be: Callable[[str], bool]) -> list[Spelling]:
        """The nearest spellings of the kinds that it `may_be`, the nearest first."""
        key = w.run_together(parts)
        at = bisect_left(self._keys, key)
        around = self._keys[max(at - _NEIGHBOURS, 0) : at + _NEIGHBOURS]
        near = [each for other in around for each in self._keyed[other][:limit]]
        pool = self._all
        if len(pool) > _FEW:
            meant = sorted({word for part in parts for word in self.meanings(part)})
            pool = list(near)
            for having in sorted((self._with_word.get(word, []) for word in meant), key=len):
                pool += having[: max(_POOL - len(pool), 0)]
        kinds = set(filter(may_be, self.vocabulary))
        near, pool = ([each for each in some if each.cell.kind in kinds] for some in (near, pool))
        texts = [" ".join(each.words) for each in pool]
        scored = process.extract(
            " ".join(parts),
            texts,
            scorer=fuzz.token_sort_ratio,
            score_cutoff=_LEAST_ALIKE,
            limit=limit,
        )
        # One of the two may be written without spaces, as `PolicyCenter` is.
        scored = scored or process.extract(
            key,
            [text.replace(" ", "") for text in texts],
            scorer=fuzz.ratio,
            score_cutoff=_LEAST_ALIKE_UNSPACED,
            limit=limit,
        )
        # One name may be the start of the other, which a score of likeness misses.
        begun = [each for each in near if each.words[: len(parts)] == parts[: len(each.words)]]
        begun = [each for each in begun if each.words[len(parts) :] or each.cell.kind == "supplier"]
        same_start = [each for each in near if each.words[0] == parts[0] and len(parts[0]) > 3]
        return begun + [pool[place] for _, _, place in scored] or same_start
