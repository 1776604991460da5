"""Keeping users' text from acting as a spreadsheet's formula."""

import re

# A signed number and a lone sign are common labels, and no spreadsheet runs them.
_FORMULA = re.compile(r"'*+(?![-+](\d*+\.?\d*+|\d++\.?\d*+[eE][-+]?\d++)\Z)\s*+[-+=@]")


def guarded(text: str) -> str:
    """With an apostrophe first, if a spreadsheet would run it.

    >>> guarded("=A1"), guarded("-1")
    ("'=A1", '-1')
    """
    return f"'{text}" if _FORMULA.match(text) else text


def unguarded(text: str) -> str:
    """The inverse of `guarded`."""
    return text[1:] if text.startswith("'") and _FORMULA.match(text) else text
