"""Whether an id that several files of a log share is one case, or a number that each file uses anew."""

import re
from collections import Counter
from collections.abc import Callable, Hashable, Iterable, Sequence
from itertools import pairwise
from typing import Literal, TypeAlias

from ctxtree._support.progress import log
from ctxtree._support.wording import option
from ctxtree.errors import InputError
from ctxtree.io.names import label_by_pattern
from ctxtree.io.parts import data_set_of
from ctxtree.io.settings import ReadOptions
from ctxtree.io.tables.event_log import LogFile, Piece
from ctxtree.io.tables.timing import Timing

Case: TypeAlias = list[Piece]
_Verdict: TypeAlias = Literal["join", "apart"] | None

_LONGEST_COUNT = 18  # digits
_MOST_LETTERS = 3  # of ids that run from A to ZZZ
_LEAST_DENSITY = 0.1  # of the numbers that are in use between the lowest and the highest, in a numbering
_OPENING_ODDS = 3  # an opening event stands first this many times as often as it stands later


class SharedCaseIds(InputError):
    """Files share ids of cases, and nothing says whether they share the cases."""


def joined(pieces: Sequence[Piece], timing: Timing | None, options: ReadOptions) -> list[Case]:
    """The cases in order of first appearance, each with its pieces in order of time."""
    by_id = _grouped([[piece] for piece in pieces], lambda piece: piece.id)
    if len(by_id) == len(pieces):
        return [[piece] for piece in pieces]
    places = {file: data_set_of(file.source) for file in {piece.file for piece in pieces}}
    labels = {file: _label_of(file, options) for file in places}
    cases = [[piece] for piece in pieces]
    if options.shared_cases == "join":
        return _merged(by_id, timing)
    cases = _merged(_grouped(cases, lambda piece: (places[piece.file], piece.id)), timing)
    if options.shared_cases is None and not any(file.has_whole_cases for file in places):
        namesakes = _in_order(_grouped(cases, lambda piece: (labels[piece.file], piece.id)), timing)
        if _verdict(namesakes, timing, places) == "join":
            cases = _merged(namesakes, timing)
        if not options.file_labels and not options.label_pattern:
            _refuse_cases_across_folders(_in_order(_grouped(cases, lambda piece: piece.id), timing), timing)
    if n_joined := sum(len(case) > 1 for case in cases):
        log.info("%d cases have events in several files, and are joined", n_joined)
    return cases


def _label_of(file: LogFile, options: ReadOptions) -> str | None:
    """What labels the whole file. Cases with different labels are different cases."""
    source = file.source
    if options.file_labels:
        return source.name
    if options.label_pattern:
        return label_by_pattern(options.label_pattern, source.name.rpartition("/")[2])
    return source.folder


def _grouped(cases: Iterable[Case], key: Callable[[Piece], Hashable]) -> list[list[Case]]:
    groups: dict[Hashable, list[Case]] = {}
    for case in cases:
        groups.setdefault(key(case[0]), []).append(case)
    return list(groups.values())


def _in_order(groups: list[list[Case]], timing: Timing | None) -> list[list[Case]]:
    """By their first times, or as the files were given if one has none."""
    for group in groups:
        if len(group) > 1 and all(_span(case, timing) for case in group):
            group.sort(key=lambda case: _span(case, timing))
    return groups


def _merged(groups: list[list[Case]], timing: Timing | None) -> list[Case]:
    return [[piece for case in group for piece in case] for group in _in_order(groups, timing)]


def _span(case: Case, timing: Timing | None) -> tuple[float, ...]:
    """Its first and its last time, if it has any."""
    keys = [float(key) for piece in case for key in timing.keys(piece) if key is not None] if timing else []
    return (min(keys), max(keys)) if keys else ()


def _verdict(groups: list[list[Case]], timing: Timing | None, places: dict[LogFile, str]) -> _Verdict:
    """Each group has the cases of one id. Where both readings are sensible, the log is refused."""
    shared = [group for group in groups if len(group) > 1]
    if not shared:
        return None
    if any(len({piece.label for case in group for piece in case} - {None}) > 1 for group in shared):
        return "apart"
    if not _is_numbering([group[0][0].id for group in groups]):
        return "join"
    sizes = Counter(places[case[0].file] for group in groups for case in group)
    n_repeats = sizes.total() - len(groups)
    are_mostly_shared = 2 * n_repeats >= sizes.total() - max(sizes.values())
    if _start_anew(groups, timing):
        if are_mostly_shared:
            return "apart"
    elif not are_mostly_shared or _go_on(groups, timing):
        return "join"
    raise _undecided(shared[0])


def _refuse_cases_across_folders(groups: list[list[Case]], timing: Timing | None) -> None:
    """Sub-folders are labels, unless their cases go on in each other, as they would in folders of months."""
    across = [group for group in groups if len({case[0].file.source.folder for case in group}) > 1]
    if across and _go_on(groups, timing):
        raise _undecided(across[0])


def _undecided(group: list[Case]) -> SharedCaseIds:
    first = group[0][0]
    return SharedCaseIds(
        f"{first.file.source} and {group[-1][0].file.source} both have a case {first.id!r}; give "
        f"{option('shared_cases', 'join')} if it goes on from one file to the next, or "
        f"{option('shared_cases', 'apart')} if each file numbers its own cases"
    )


def _is_numbering(ids: list[str]) -> bool:
    """Names and random ids do not come again by chance. 1, 2, 3 and A, B, C do."""
    if all(len(name) <= _MOST_LETTERS for name in ids):
        return True
    stems = [name.rstrip("0123456789") for name in ids]
    digits = [name[len(stem) :] for name, stem in zip(ids, stems, strict=True)]
    if not all(0 < len(each) <= _LONGEST_COUNT for each in digits) or re.search(r"\d", "".join(stems)):
        return False
    numbers = list(map(int, digits))
    return len(ids) >= _LEAST_DENSITY * (max(numbers) - min(numbers))


def _events(case: Case, timing: Timing | None) -> list[Hashable]:
    events = [piece.file.events[row] for piece in case for row in piece.rows]
    return [events[at] for at in timing.order(case)] if timing else list(events)


def _later_openings(groups: list[list[Case]], timing: Timing | None) -> list[Hashable]:
    return [_events(case, timing)[0] for group in groups for case in group[1:]]


def _start_anew(groups: list[list[Case]], timing: Timing | None) -> bool:
    """Whether later files mostly take up an id with an event that opens cases, and seldom stands later."""
    earliest = [_events(group[0], timing) for group in groups]
    first = Counter(events[0] for events in earliest)
    later = Counter(event for events in earliest for event in events[1:])
    are_opening = [first[event] > _OPENING_ODDS * later[event] for event in _later_openings(groups, timing)]
    return later.total() >= first.total() and 2 * sum(are_opening) > len(are_opening)


def _go_on(groups: list[list[Case]], timing: Timing | None) -> bool:
    """Whether later files take up an id after it has stopped, and with other events than cases start with."""
    for group in groups:
        spans = [_span(case, timing) for case in group] if len(group) > 1 else []
        if not all(spans) or any(later[0] < span[-1] or later == span for span, later in pairwise(spans)):
            return False
    first = Counter(_events(group[0], timing)[0] for group in groups)
    openings = _later_openings(groups, timing)
    # How many cases start as a later piece does, and how many as another case does.
    like_later = sum(first[event] for event in openings) / len(openings)
    like_first = sum(count**2 for count in first.values()) / first.total()
    return like_later < like_first / 2
