"""Labels that are paths through ranks, as taxonomies and folders write them."""

import re
from functools import lru_cache

# In the order that they are looked for. A comma parts ranks only where each has a prefix, as in SINTAX.
_SEPARATORS = [re.compile(pattern) for pattern in (r" *; *", r", *(?=[a-z]:)", r" +> +", r"\|", r"/")]
_PREFIX = re.compile(r"\w+?__|[a-z]:")
_NO_NAME = "NA"
# Of a name without its prefix, and with spaces for underscores. A bare "sp" may be a folder, "sp002345" is a
# species of GTDB, and "domain of unknown function 12" is a family.
_STAND_IN = re.compile(
    r"""
    \b(incertae[ -]?sedis | uncultured | uncultivated | unidentified | unclassified | unassigned)\b
    | \b(metagenome | environmental[ ]samples? | ambiguous[ ]taxa)$
    | ^(unknown | undetermined | unnamed)([ ](phylum|class|order|family|genus|species)\b | $)
    | [ ](?-i:spp?)([. ] | $)
    | ^spp?\.
    """,
    re.IGNORECASE | re.VERBOSE,
)


def ranks_as_written(labels: list[str]) -> tuple[list[tuple[str, ...]], str]:
    """The ranks of each label, and what parts them."""
    for separator in _SEPARATORS:
        for label in labels:
            if found := separator.search(label.rstrip("; ")):
                paths = [separator.split(path.strip().strip(";/")) for path in labels]
                return [tuple(map(str.strip, path)) for path in paths], found[0]
    return [(label.strip().rstrip(";"),) for label in labels], ";"


def ranks_of(labels: list[str]) -> tuple[list[tuple[str, ...]], str]:
    """The ranks of each label, down to the last that names a taxon; and what parts them.

    A rank of unknown taxon above that keeps only its prefix, or else is NA.

    >>> ranks_of(["o__Agaricales; f__Agaricales_fam_Incertae_sedis; g__Fistulina; s__Fistulina_sp"])
    ([('o__Agaricales', 'f__', 'g__Fistulina')], '; ')
    """
    paths, separator = ranks_as_written(labels)
    tidied = {path: _tidied(path) for path in set(paths)}
    return [tidied[path] for path in paths], separator


@lru_cache(2**16)
def is_taxon(rank: str) -> bool:
    """Whether a rank has a name, and one that does not stand for an unknown taxon."""
    name = rank.removeprefix(_prefix_of(rank))
    return name not in ("", _NO_NAME) and not _STAND_IN.search(name.replace("_", " "))


def _prefix_of(rank: str) -> str:
    found = _PREFIX.match(rank)
    return found[0] if found else ""


def _tidied(path: tuple[str, ...]) -> tuple[str, ...]:
    ranks = [rank if is_taxon(rank) else _prefix_of(rank) or _NO_NAME for rank in path]
    while len(ranks) > 1 and not is_taxon(ranks[-1]):
        ranks.pop()
    return tuple(ranks) if any(path) else ()
