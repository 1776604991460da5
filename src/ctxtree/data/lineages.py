"""Labels that are paths through ranks, as taxonomies and folders write them."""

import re
from collections.abc import Sequence
from functools import lru_cache

# In the order that they are looked for. A comma parts ranks only where each has a prefix, as in SINTAX.
_SEPARATORS = [
    re.compile(pattern) for pattern in (r"(?:(?<! ) ++)?; *", r", *+(?=[a-z]:)", r"(?<! ) ++> +", r"\|", r"/")
]
_PREFIX = re.compile(r"\w+?__|[a-z]:")
_NO_NAME = "NA"
_NO_NAMES = ("", _NO_NAME, "N/A", "n/a", "#N/A", "NaN", "nan", "None", "NULL", "null")
_RANK_LETTERS = "dkpcofgst"  # of prefixes, from domain to strain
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
                # A first semicolon follows an empty rank, but a first slash is only the root of a path.
                paths = [separator.split(path.strip().rstrip(";/").lstrip("/")) for path in labels]
                return [tuple(map(str.strip, path)) for path in paths], found[0]
    return [(label.strip().rstrip(";"),) for label in labels], ";"


def ranks_of(labels: list[str], beside: Sequence[str] = ()) -> tuple[list[tuple[str, ...]], str]:
    """The ranks of each label, down to the last that names a taxon; and what parts them.

    A rank of unknown taxon above that keeps only its prefix, or else is NA. So does one that is left out,
    if other labels have it, or those `beside` them do.

    >>> ranks_of(["o__Agaricales; f__Agaricales_fam_Incertae_sedis; g__Fistulina; s__Fistulina_sp"])
    ([('o__Agaricales', 'f__', 'g__Fistulina')], '; ')
    """
    paths, separator = ranks_as_written(labels)
    distinct = set(paths)
    prefixes = _prefixes_in_order(distinct.union(ranks_as_written(list(beside))[0]))
    tidied = {path: _tidied(_filled(path, prefixes)) for path in distinct}
    return [tidied[path] for path in paths], separator


@lru_cache(2**16)
def is_taxon(rank: str) -> bool:
    """Whether a rank has a name, and one that does not stand for an unknown taxon."""
    name = rank.removeprefix(_prefix_of(rank))
    return name not in _NO_NAMES and not _STAND_IN.search(name.replace("_", " "))


def _prefix_of(rank: str) -> str:
    found = _PREFIX.match(rank)
    return found[0] if found else ""


def _prefixes_in_order(paths: set[tuple[str, ...]]) -> list[str]:
    """All that occur, if every rank has a usual one and they come in the usual order. Otherwise none."""
    layouts = {tuple(map(_prefix_of, path)) for path in paths}
    found = {prefix for layout in layouts for prefix in layout}
    for mark in (":", "__"):
        usual = [letter + mark for letter in _RANK_LETTERS]
        if all(list(layout) == [prefix for prefix in usual if prefix in layout] for layout in layouts):
            return [prefix for prefix in usual if prefix in found]
    return []


def _filled(path: tuple[str, ...], prefixes: list[str]) -> tuple[str, ...]:
    if not prefixes:
        return path
    rank_at = {_prefix_of(rank): rank for rank in path}
    return tuple(rank_at.get(prefix, prefix) for prefix in prefixes)


def _tidied(path: tuple[str, ...]) -> tuple[str, ...]:
    ranks = [rank if is_taxon(rank) else _prefix_of(rank) or _NO_NAME for rank in path]
    while len(ranks) > 1 and not is_taxon(ranks[-1]):
        ranks.pop()
    return tuple(ranks) if any(path) else ()
