"""What a search is asked for, however it is carried out."""

import math
from dataclasses import dataclass

from ctxtree._support.checks import check_flag, check_integer, check_number
from ctxtree._support.wording import option
from ctxtree.data.alphabet import Alphabet
from ctxtree.errors import InputError


@dataclass(frozen=True, kw_only=True)
class Request:
    top: int
    evalue: float | None = None
    exclude_self: bool = False
    needs_alignments: bool = False  # for BLAST's tabular form
    skip_short: bool = False
    n_jobs: int | None = -1

    def __post_init__(self) -> None:
        check_integer("top", self.top, 1)
        check_flag("exclude_self", self.exclude_self)
        if self.evalue is not None and self.evalue != math.inf:
            check_number("evalue", self.evalue, 0, exclusive=True)

    @property
    def n_hits(self) -> int:
        """How many to find, so that enough are left without a query's own record."""
        return self.top + 1 if self.exclude_self else self.top

    @property
    def needs_index(self) -> bool:
        return self.needs_alignments or self.evalue is not None

    def check_alphabet(self, alphabet: Alphabet) -> None:
        """For an index."""
        if self.needs_alignments and not alphabet.traits.molecular:
            raise InputError(
                "a .m8 file holds alignments of DNA or proteins, and these sequences are read as "
                f"{alphabet.kind!r}; write a .tsv file"
            )

    def check_metric(self, name: str) -> None:
        """For a search of every pair."""
        if self.needs_index:
            what = "a .m8 file" if self.needs_alignments else option("evalue")
            raise InputError(
                f"{what} needs an index, and {option('metric', name)} compares every pair; leave out the "
                "metric and its settings"
            )
