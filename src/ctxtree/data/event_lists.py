"""Strings that list events, such as `5 22 11` or `[E7, E21]`."""

import re
from collections.abc import Hashable, Sequence

from ctxtree._support.wording import either, option
from ctxtree.errors import InputError

EVENT_SEPARATOR = re.compile(r"->|[,;|>\n]")
_AROUND_AN_EVENT = " \t\r'\"[]()"
_NUMBERED = re.compile(r"[A-Za-z_]{0,8}-?\d+")
_CODE = re.compile(r"\w{1,30}", re.ASCII)
_NAME = re.compile(r"[\w .:+/()-]{1,60}")

_SAMPLED_TEXTS = 50
_SAMPLED_CHARACTERS = 500
_FEWEST_EVENTS = 3  # in a string, for it to count as a list
_WELL_FORMED = 0.95  # the least share of the pieces that look like events
_LONGEST_NUMBER = 6  # groups, as in a date or a telephone number; a longer row is a list
_ENOUGH_TO_REPEAT = 30  # pieces


def events_in(text: str) -> list[Hashable]:
    return list(_pieces(text))


def _pieces(text: str) -> list[str]:
    pieces = (piece.strip(_AROUND_AN_EVENT) for piece in EVENT_SEPARATOR.split(text))
    return [piece for piece in pieces if piece]


def kind_of_lists(texts: Sequence[str]) -> str | None:
    """The alphabet that splits these texts into their events, or None if they are no lists."""
    step = 1 + len(texts) // _SAMPLED_TEXTS
    sample = [text[:_SAMPLED_CHARACTERS] for text in texts[::step] if text]
    if _are_lists([text.split() for text in sample], _NUMBERED, _NUMBERED):
        return "words"
    on_one_line = [text if "\n" not in text.strip() else "" for text in sample]
    if _are_lists(list(map(_pieces, on_one_line)), _CODE, _NAME):
        return "events"
    hyphenated = [text.split("-") for text in sample]
    if _are_lists(hyphenated, None, _CODE) and any(len(piece) > 1 for row in hyphenated for piece in row):
        split = either("split them, as read(separator='-') does", f"give {option('separator', '-')}")
        raise InputError(
            f"sequences such as {max(sample, key=len)[:30]!r} may list events, or be names with hyphens; "
            f"for events {split}, and for names give {option('alphabet', 'chars')}"
        )
    return None


def _are_lists(rows: list[list[str]], sure: re.Pattern[str] | None, likely: re.Pattern[str]) -> bool:
    """Pieces of the `likely` form must recur, as events do. Those of the `sure` form need not."""
    long_rows = [row for row in rows if len(row) >= _FEWEST_EVENTS]
    pieces = [piece for row in rows for piece in row]
    if 2 * len(long_rows) <= len(rows):
        return False

    def have_form(pattern: re.Pattern[str]) -> bool:
        return sum(1 for piece in pieces if pattern.fullmatch(piece)) >= _WELL_FORMED * len(pieces)

    # Copies of a sentence repeat its clauses too, and dates or addresses are all of one short length.
    distinct_rows = set(map(tuple, long_rows))
    recur = 2 * len(set(pieces)) <= sum(map(len, distinct_rows))
    is_free = len(set(map(len, rows))) > 1 or max(map(len, rows)) > _LONGEST_NUMBER
    if recur and is_free and have_form(likely):
        return True
    is_too_small_to_tell = len(pieces) < _ENOUGH_TO_REPEAT
    are_long = len(pieces) > _LONGEST_NUMBER * len(rows)
    return sure is not None and (recur or is_too_small_to_tell or are_long) and have_form(sure)
