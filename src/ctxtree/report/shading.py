"""A sequence coloured by its weights, for a page or a terminal."""

from collections.abc import Iterator
from itertools import groupby

import numpy as np
from matplotlib.colors import to_hex, to_rgb

from ctxtree.data.alphabet import separator_of, text_of
from ctxtree.explanation.explanation import Explanation
from ctxtree.io.writing.escaping import printable
from ctxtree.report.style import visible

FOR, AGAINST = "#F29A2E", "#5BA8E0"
_LEVELS = 5


def shaded_runs(explanation: Explanation) -> Iterator[tuple[str, str | None, int]]:
    """Text, its background if it has one, and the position where it starts."""
    weights = explanation.weights
    alphabet = explanation.alphabet
    sizes = np.abs(weights)
    # A few extreme positions should not wash out the others.
    full = max(np.quantile(sizes, 0.98), 0.2 * sizes.max())
    levels = np.clip(weights / (full or 1) * _LEVELS, -_LEVELS, _LEVELS).astype(np.int64)
    start = 0
    for level, run in groupby(levels.tolist()):
        stop = start + len(list(run))
        text = text_of(explanation.symbols[start:stop], alphabet) + separator_of(alphabet)
        shade = 1 - abs(level) / _LEVELS * (1 - np.array(to_rgb(FOR if level > 0 else AGAINST)))
        lines = "\n".join(map(visible, text.expandtabs(1).split("\n")))
        yield lines, to_hex(tuple(shade)) if level else None, explanation.start + start
        start = stop


def for_terminal(explanation: Explanation) -> str:
    """With the 24-bit colour codes that terminals and `less -R` read."""

    def painted(text: str, shade: str | None) -> str:
        if shade is None:
            return text
        code = ";".join(map(str, bytes.fromhex(shade[1:])))
        return "\n".join(f"\x1b[30;48;2;{code}m{line}\x1b[0m" for line in text.split("\n"))

    label = painted(visible(explanation.label), FOR)
    rival = painted(visible(explanation.rival), AGAINST)
    title = f"{visible(explanation.id)}: {label} ({explanation.probability:.3f}) against {rival}"
    body = "".join(painted(printable(text), shade) for text, shade, _ in shaded_runs(explanation))
    return f"{title}\n{body}\n\n"
