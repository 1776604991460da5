"""Labels that are paths through ranks, as taxonomies and folders write them."""

import re
from itertools import takewhile

# In the order that they are looked for. A comma parts ranks only where each has a prefix, as in SINTAX.
_SEPARATORS = [re.compile(pattern) for pattern in (r" *; *", r", *(?=[a-z]:)", r" +> +", r"\|", r"/")]
_UNNAMED = re.compile(r"(\w+__|[a-z]:|NA)?")


def ranks_of(labels: list[str]) -> tuple[list[tuple[str, ...]], str]:
    """The ranks of each label, down to the first that has no name; and what parts them."""
    for separator in _SEPARATORS:
        for label in labels:
            if found := separator.search(label.rstrip("; ")):
                return [_named_ranks(path, separator) for path in labels], found[0]
    return [(label.strip().rstrip(";"),) for label in labels], ";"


def _named_ranks(label: str, separator: re.Pattern[str]) -> tuple[str, ...]:
    ranks = map(str.strip, separator.split(label.strip().strip(";/")))
    return tuple(takewhile(lambda rank: not _UNNAMED.fullmatch(rank), ranks))
