"""Labels that are paths through ranks, as taxonomies and folders write them."""

import re
from itertools import takewhile

# In the order that they are looked for. A comma parts ranks only where each has a prefix, as in SINTAX.
_SEPARATORS = [re.compile(own) for own in (r" *; *", r", *(?=[a-z]:)", r" +> +", r"\|", r"/")]
_UNNAMED = re.compile(r"(\w+__|[a-z]:|NA)?")


def ranks_of(labels: list[str]) -> tuple[list[tuple[str, ...]], str]:
    """The ranks of each label, down to the first that has no name; and what parts them."""
    for pattern in _SEPARATORS:
        if found := next(filter(None, (pattern.search(label.rstrip("; ")) for label in labels)), None):
            parts = (pattern.split(label.strip().strip(";/")) for label in labels)
            return [
                tuple(takewhile(lambda rank: not _UNNAMED.fullmatch(rank), map(str.strip, own)))
                for own in parts
            ], found[0]
    return [(label.strip().rstrip(";"),) for label in labels], ";"
