"""Queries that cannot match: those of the other kind of molecule, and those with nothing in them."""

import re

import numpy as np

from ctxtree._support.arrays import owners_of
from ctxtree._support.progress import log
from ctxtree._support.wording import some
from ctxtree.data.alphabet import Alphabet, Encoded, gathered
from ctxtree.data.sequences import Items, Plain
from ctxtree.data.strangers import is_dna, is_mostly_bases
from ctxtree.errors import InputError
from ctxtree.searching.database import Batch

_ONLY_A_RESIDUE = re.compile("[EFIJLOPQZ]")  # no code for bases
_NO_MOLECULE = re.compile(r"[^A-Z*.-]")
_GLANCED_RECORDS = 200  # of a database
_GLANCED_LETTERS = 2000  # of a sequence


def check_kinds(queries: Batch, database: Batch, alphabet: Alphabet) -> None:
    """`alphabet` was settled on both together, so it may be that of the queries alone."""
    items = gathered(database)
    if not alphabet.traits.molecular or isinstance(items, Encoded):
        return
    kinds = [_kind_of(sequence) for sequence in items.sequences[:_GLANCED_RECORDS]]
    if kinds.count("dna") == kinds.count("protein"):
        refuse_other_kind(queries, alphabet.domain)
    else:
        refuse_other_kind(queries, max("dna", "protein", key=kinds.count))


def refuse_other_kind(queries: Batch, domain: str) -> None:
    """`domain` is the database's."""
    items = gathered(queries, "queries")
    if isinstance(items, Encoded):
        return
    is_other = [_kind_of(sequence) not in (None, domain) for sequence in items.sequences]
    others = np.flatnonzero(is_other)
    if not len(others):
        return
    if domain == "dna":
        sides = "is a protein, and the database is DNA"
    else:
        sides = "is DNA, and the database is of proteins"
    more = f" (and {len(others) - 1:,} more)" if len(others) > 1 else ""
    fix = "translate the DNA first"
    if not all(is_other):
        fix = "search for each kind of query in a database of its kind"
    raise InputError(f"among the queries, {items.name_of_sequence(int(others[0]))}{more} {sides}; {fix}")


def note_blank(queries: Items, alphabet: Alphabet) -> None:
    letters = "".join(map(str, alphabet.known)) + "U" if alphabet.traits.molecular else None
    known = re.compile(f"[{letters}]" if letters else ".", re.IGNORECASE | re.DOTALL)
    is_filled = [bool(known.search(one) if isinstance(one, str) else one) for one in queries.sequences]
    owners = owners_of(queries.item_bounds)
    blank = np.setdiff1d(np.arange(len(queries)), owners[np.flatnonzero(is_filled)])
    if len(blank) and queries.ids is not None:
        log.warning(
            "These queries have no hits, being empty or all gaps and ambiguity codes: %s",
            some([queries.ids[row] for row in blank.tolist()]),
        )


def _kind_of(sequence: Plain) -> str | None:
    """None if it could be either, as GATTACA and a run of GA could, or is neither."""
    if not isinstance(sequence, str):
        return None
    text = sequence[:_GLANCED_LETTERS].upper()
    if is_dna(text):
        return "dna"
    if is_mostly_bases(text):
        return None
    return "protein" if _ONLY_A_RESIDUE.search(text) and not _NO_MOLECULE.search(text) else None
