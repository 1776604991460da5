"""Views of a sequence: contexts at chosen lags, symbols in groups, both DNA strands, a region."""

import unicodedata
from collections.abc import Callable, Hashable, Iterable
from dataclasses import dataclass, replace
from itertools import pairwise
from typing import Protocol

import numpy as np

from ctxtree._support.arrays import Codes, Flags, Floats, Indices, gather_spans
from ctxtree._support.checks import check_choice, check_flag, check_integer
from ctxtree._support.limits import MAX_DEPTH, MAX_LAG, MAX_RECORD_LENGTH
from ctxtree.counting.strands import require_strands, with_both_strands
from ctxtree.counting.windows import STARTS, Windows, lags_of, windows_of
from ctxtree.counting.words import as_words, separators_of
from ctxtree.data.alphabet import BREAK, GAP, Alphabet, Encoded, Special
from ctxtree.errors import InputError

AMINO_ACID_GROUPS = {
    "murphy10": "LVIM C A G ST P FYW EDNQ KR H",  # Murphy, Wallqvist and Levy (2000)
    "dayhoff6": "AGPST C DENQ FWY HKR ILMV",  # Dayhoff, Schwartz and Orcutt (1978)
    "hydropathy3": "RKEDQN GASTPHY CLVIMFW",  # Dubchak, Muchnik, Holbrook and Kim (1995)
}

_SAMPLED_ITEMS = 8  # that show how much of an item a view keeps
_LARGEST_POWER = 12  # of an alphabet's size, in a bound on the cells; it keeps the bound finite


def _character_class(character: str) -> str:
    category = unicodedata.category(character)
    return category if category[0] in "LMN" else character


def _letter_or_space(character: str) -> str:
    return character.casefold() if unicodedata.category(character)[0] in "LM" else " "


_CHARACTER_GROUPS: dict[str, Callable[[str], str]] = {
    "casefold": str.casefold,
    "classes": _character_class,
    "letters": _letter_or_space,
}


class ViewSettings(Protocol):
    """What a kernel or a part of a vector asks for, as the user gave it. `view_of` checks each setting."""

    @property
    def depth(self) -> object: ...

    @property
    def lags(self) -> object: ...

    @property
    def start(self) -> object: ...

    @property
    def groups(self) -> object: ...

    @property
    def region(self) -> object: ...

    @property
    def both_strands(self) -> object: ...


@dataclass(frozen=True, eq=False)
class View:
    """How items become windows. `alphabet` is that of the windows, after grouping."""

    alphabet: Alphabet
    lags: Indices
    start: str
    group_of: Codes | None
    both_strands: bool
    region: slice | None
    separators: Flags | None = None  # the codes that part words, to read the items as words
    space: int | None = None  # a code whose runs count once

    def seen(self, items: Encoded) -> Encoded:
        """The items as this view shows them."""
        if self.region is not None:
            positions, bounds = _within(items, self.region)
            items = replace(items, codes=items.codes[positions], sequence_bounds=bounds)
        if self.both_strands:
            items = with_both_strands(items)
        if self.group_of is not None:
            items = replace(items, alphabet=self.alphabet, codes=self.group_of[items.codes])
        if self.space is not None:  # `codes` is a new array, since a space comes with groups
            spaces = items.codes == self.space
            spaces[1:] &= spaces[:-1]
            spaces[items.sequence_bounds[:-1][np.diff(items.sequence_bounds) > 0]] = False
            items.codes[spaces] = GAP
        return items if self.separators is None else as_words(items, self.separators)

    def windows(self, items: Encoded) -> Windows:
        return windows_of(self.seen(items), self.lags, self.start)

    def sources(self, items: Encoded) -> Codes:
        """For each code of `seen`, its place in `items.codes`."""
        places = np.arange(items.size)
        bounds = items.sequence_bounds
        if self.region is not None:
            places, bounds = _within(items, self.region)
        numbered = replace(items, codes=places.astype(np.int32), sequence_bounds=bounds)
        if self.both_strands:
            numbered = with_both_strands(numbered, complement=False)
        return numbered.codes

    def usual_sizes(self, items: Encoded) -> tuple[float, Floats]:
        """An item's mean length under this view, and the most cells that it can have at each depth."""
        few = items.take(np.linspace(0, len(items) - 1, _SAMPLED_ITEMS).astype(int))
        length = items.lengths.mean() * self.seen(few).lengths.sum() / max(few.lengths.sum(), 1)
        powers = np.arange(1, len(self.lags) + 2).clip(max=_LARGEST_POWER)
        return length, np.minimum(length, float(len(self.alphabet)) ** powers)


def view_of(alphabet: Alphabet, settings: ViewSettings) -> View:
    """Check the settings against an alphabet."""
    both_strands = check_flag("both_strands", settings.both_strands)
    if both_strands:
        require_strands(alphabet)
    shown = alphabet
    group_of = None
    if settings.groups is not None:
        shown, group_of = _grouped(alphabet, settings.groups)
    depth = check_integer("depth", settings.depth, 0, MAX_DEPTH)
    lags = lags_of(depth if settings.lags is None else checked_lags(settings.lags))
    start = check_choice("start", settings.start, STARTS)
    view = View(shown, lags, start, group_of, both_strands, _slice(settings.region))
    if isinstance(settings.groups, str) and settings.groups == "letters":
        return replace(view, space=_group_of_non_letters(shown))
    return view


def _group_of_non_letters(grouped: Alphabet) -> int | None:
    for code, name in enumerate(grouped.known):
        if isinstance(name, str) and _letter_or_space(name) == " ":
            return code
    return None


def with_words(view: View, words: object) -> View:
    return replace(view, separators=separators_of(view.alphabet)) if check_flag("words", words) else view


def checked_lags(lags: object) -> list[int]:
    if not isinstance(lags, Iterable):
        raise InputError(f"lags must be a list of distances, such as [1, 3], not {lags!r}")
    checked = [check_integer("each lag", lag, 1, MAX_LAG) for lag in lags]
    if len(checked) > MAX_DEPTH or any(near >= far for near, far in pairwise(checked)):
        raise InputError(f"lags must increase, and number at most {MAX_DEPTH}, not {lags!r}")
    return checked


def _slice(region: object) -> slice | None:
    if region is None:
        return None
    if not isinstance(region, tuple | list) or len(region) != 2:
        raise InputError(f"region must be (start, stop), as in a slice, not {region!r}")
    start, stop = (
        None if end is None else check_integer("each end of region", end, -np.inf) for end in region
    )
    return slice(start, stop)


def _check_named_groups(name: str, alphabet: Alphabet) -> None:
    check_choice("groups (a list of groups, or a name)", name, [*AMINO_ACID_GROUPS, *_CHARACTER_GROUPS])
    if name in AMINO_ACID_GROUPS and alphabet.kind != "protein":
        raise InputError(f"groups={name!r} needs alphabet='protein', not {alphabet.kind!r}")
    characters = (isinstance(symbol, str) and len(symbol) == 1 for symbol in alphabet.known)
    if name in ("classes", "letters") and not all(characters):
        raise InputError(f"groups={name!r} needs an alphabet of characters")


def _grouped(alphabet: Alphabet, groups: object) -> tuple[Alphabet, Codes]:
    """The alphabet of groups, each named by its first member, and every code's group."""
    keys: list[Hashable] = list(alphabet.symbols)  # symbols with equal keys are one group
    if isinstance(groups, str):
        _check_named_groups(groups, alphabet)
        if groups in _CHARACTER_GROUPS:
            keys = [_CHARACTER_GROUPS[groups](key) if isinstance(key, str) else key for key in keys]
        groups = AMINO_ACID_GROUPS.get(groups, "").split()
    if not isinstance(groups, Iterable) or not all(isinstance(group, Iterable) for group in groups):
        raise InputError(f"groups must be a name or a list of groups of symbols, not {groups!r:.60}")
    placed: dict[int, int] = {}
    for number, group in enumerate(groups):
        for member in group:
            code = alphabet.code_of.get(member, -1)
            if code < 0 and alphabet.traits.learned:
                continue  # this collection happens to lack it
            if code < 0:
                raise InputError(f"{member!r} is not in the alphabet")
            if placed.setdefault(code, number) != number:
                raise InputError(f"{member!r} is in two groups")
            keys[code] = (Special.START, number)  # no symbol equals this
    names: dict[Hashable, Hashable] = {}
    for key, symbol in zip(keys, alphabet.symbols, strict=True):
        names.setdefault(key, symbol)
    numbers = {key: number for number, key in enumerate(names)}
    # The two negative codes index the table from its end, and map to themselves.
    table = np.array([*(numbers[key] for key in keys), GAP, BREAK], np.int32)
    known = tuple(names.values())
    if alphabet.end:
        known = known[:-1]
    return Alphabet("list", known, alphabet.end), table


def _within(items: Encoded, region: slice) -> tuple[Indices, Indices]:
    """The positions in the region of each sequence, and their bounds. Gaps take up no room."""
    solid = np.flatnonzero(items.codes != GAP)
    bounds = np.searchsorted(solid, items.sequence_bounds)
    lengths = np.diff(bounds)

    def places_of(end: int) -> Indices:
        """A negative end counts back from the end of each sequence, as in a slice."""
        offsets = lengths + end if end < 0 else np.full_like(lengths, min(end, MAX_RECORD_LENGTH))
        places: Indices = bounds[:-1] + np.clip(offsets, 0, lengths)
        return places

    starts = places_of(region.start or 0)
    stops = places_of(MAX_RECORD_LENGTH if region.stop is None else region.stop)
    positions, kept = gather_spans(starts, np.maximum(starts, stops))
    return solid[positions], kept
