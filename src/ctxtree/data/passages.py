"""A passage is one or more whole lines as one text. It can be checked and cut far sooner than its lines."""

import re
from collections.abc import Iterable, Iterator
from itertools import chain

import numpy as np

from ctxtree.data.spelling import code_points

_LINE = re.compile(r"[^\n]*\n|[^\n]+")
_ASCII_SPACES = " \t\n\r\v\f\x1c\x1d\x1e\x1f"


def lines_in(passage: str) -> list[str]:
    """With their ends. Only "\\n" ends a line, whereas `splitlines` also cuts at a form feed and the like."""
    lines = passage.splitlines(keepends=True)
    if len(lines) == passage.count("\n", 0, -1) + 1:
        return lines
    return _LINE.findall(passage)


def lines_of(passages: Iterable[str]) -> Iterator[str]:
    return chain.from_iterable(map(lines_in, passages))


def count_line_ends(text: str) -> int:
    """Several times as quick as `text.count`."""
    return int(np.count_nonzero(code_points(text) == ord("\n")))


def are_bare(texts: list[str], marks: str = "") -> bool:
    """Whether these are ASCII, with no space of any kind and none of the marks."""
    joined = "".join(texts)
    return joined.isascii() and not any(mark in joined for mark in _ASCII_SPACES + marks)
