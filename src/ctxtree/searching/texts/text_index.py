"""The index of texts and events: terms find the candidates, and edits reorder those of short strings."""

from dataclasses import dataclass, field
from typing import Self

import numpy as np

from ctxtree._support.arrays import Codes, Flags, Floats, Indices
from ctxtree._support.types import Sequences
from ctxtree.data.alphabet import Alphabet, Encoded, gathered
from ctxtree.data.settling import fit_alphabet
from ctxtree.errors import LimitError
from ctxtree.searching.texts import chance
from ctxtree.searching.texts.edits import LONGEST_QUERY, edit_costs
from ctxtree.searching.texts.folding import Folding, Plain, Table, plain_items
from ctxtree.searching.texts.lists import Lists, Query
from ctxtree.searching.texts.terms import ITEM_BITS, LONGEST_RUN, PAIR, WORD, Reading, counted_terms

# Edits are this share of the distance between strings that tell no more than a long name does. It falls
# quickly past that, since the words of a sentence may come in any order.
_EDIT_SHARE = 0.85
_NAME_NATS = 45.0
_ROUNDING = 1e-11  # a distance below this is that of a copy
_DECIMALS = 6
_CANDIDATES = 100
_CHARACTERS_A_WORD = 1.5  # in Chinese and Japanese

# Items, best first; their distances; and the logarithms of their E-values.
Ranking = tuple[Indices, Floats, Floats]


@dataclass(frozen=True, eq=False)
class TextIndex:
    items: Encoded
    folding: Folding
    whole_words: Flags
    plain: Plain
    usual_length: float
    background: chance.Background
    reading: Reading
    lists: Lists
    _last_tables: list[tuple[Alphabet, Table, Codes]] = field(default_factory=list, repr=False)

    @classmethod
    def of(cls, items: Encoded) -> Self:
        if len(items) > 2**ITEM_BITS:
            raise LimitError(f"an index holds at most {2**ITEM_BITS:,} texts; index fewer at once")
        folding = Folding.of(items.alphabet)
        whole_words = folding.whole_words()
        plain = plain_items(items, folding.table(items.alphabet))
        background = chance.Background.of(plain, len(folding))
        reading = Reading.of(plain, whole_words, folding.of_text, background.entropy)
        lists = Lists.of(*counted_terms(plain, reading, whole_words), len(items))
        return cls(items, folding, whole_words, plain, plain.usual_length(), background, reading, lists)

    def __len__(self) -> int:
        return len(self.items)

    @property
    def alphabet(self) -> Alphabet:
        return self.items.alphabet

    def read(self, X: Sequences) -> Encoded:
        """Characters get an alphabet of their own, since the database may have them in another form."""
        queries = gathered(X, "queries")
        may_be_characters = not isinstance(queries, Encoded) or queries.alphabet.kind == "chars"
        if self.alphabet.kind == "chars" and may_be_characters:
            return fit_alphabet(queries, "chars", end=self.alphabet.end)
        return self.alphabet.encode(queries, "queries")

    def own_ranking(self, item: int, top: int, hidden: Flags | None) -> Ranking:
        return self.ranking(self.items.slice(item, item + 1), top, hidden)

    def ranking(self, query: Encoded, top: int, hidden: Flags | None) -> Ranking:
        table, own_codes = self._tables(query.alphabet)
        plain = plain_items(query, table)
        length = len(plain.codes)
        if length == 0 or self.lists.n_usable == 0:
            return np.empty(0, np.int64), np.empty(0), np.empty(0)
        terms, _, counts = counted_terms(plain, self.reading, self.whole_words)
        looked_up = self.lists.look_up(terms, counts)
        items, distances = self.lists.nearest(looked_up, max(top, _CANDIDATES), hidden)
        evidence = self._term_evidence(looked_up, plain.codes, items)
        if length <= LONGEST_QUERY:
            costs = edit_costs(plain.codes, self.plain, items, len(self.folding))
            distances = self._with_edits(distances, costs, items, length)
            nats = self.background.nats(plain.codes)
            evidence = np.maximum(evidence, chance.edit_evidence(nats, length, costs))

        is_copy = distances < _ROUNDING
        distances = np.where(is_copy, 0, distances.clip(min=10.0**-_DECIMALS))
        order = np.lexsort([items, self._variants(query, own_codes, items, is_copy), distances])
        log_evalues = np.minimum(
            chance.tail_log_evalues(1 - distances[order], self.lists.n_usable),
            np.log(self.lists.n_usable) - evidence[order],
        )
        log_evalues = np.minimum.accumulate(log_evalues[::-1])[::-1]  # a better hit is no less significant
        best = order[:top]
        return items[best], distances[best].round(_DECIMALS), log_evalues[:top]

    def _term_evidence(self, query: Query, codes: Codes, items: Indices) -> Floats:
        """Terms that overlap tell the same thing several times, which is divided out."""
        if len(self.reading.beginnings) == 0:
            evidence: Floats = chance.term_evidence(self.lists, query, LONGEST_RUN, items)
            return evidence / int(self.reading.runs[-1])
        overlap = 1 + (_CHARACTERS_A_WORD - 1) * float(self.whole_words[codes].mean())
        of_words = chance.term_evidence(self.lists, query, WORD, items) / overlap
        of_pairs = chance.term_evidence(self.lists, query, PAIR, items) / 2
        return np.maximum(of_words, of_pairs)

    def _tables(self, alphabet: Alphabet) -> tuple[Table, Codes]:
        """From the queries' codes to plain ones, and to the database's. They are kept for the next query."""
        for known, table, own_codes in self._last_tables[:]:
            if known is alphabet or known == alphabet:
                return table, own_codes
        table = self.folding.table(alphabet)
        own_codes = np.array([self.alphabet.code_of.get(symbol, -1) for symbol in alphabet.symbols], np.int32)
        self._last_tables[:] = [(alphabet, table, own_codes)]
        return table, own_codes

    def _with_edits(self, distances: Floats, costs: Floats, items: Indices, length: int) -> Floats:
        lengths = self.plain.bounds[items + 1] - self.plain.bounds[items]
        highest_costs = (np.maximum(lengths, length) + lengths + length) / 2
        nats = max(length, self.usual_length) * self.background.entropy
        share = _EDIT_SHARE * (_NAME_NATS / max(nats, _NAME_NATS)) ** 3
        return np.asarray((1 - share) * distances + share * costs / highest_costs)

    def _variants(self, query: Encoded, own_codes: Codes, items: Indices, is_copy: Flags) -> Flags:
        """Which copies are written otherwise than the query, and so come after those that are not."""
        is_variant = np.zeros(len(items), np.bool_)
        if self.folding.of_characters and np.count_nonzero(is_copy) > 1:
            written = own_codes[query.codes].tobytes()
            copies = items[is_copy]
            starts = self.items.sequence_bounds[self.items.item_bounds[copies]]
            stops = self.items.sequence_bounds[self.items.item_bounds[copies + 1]]
            is_variant[is_copy] = [
                self.items.codes[start:stop].tobytes() != written
                for start, stop in zip(starts, stops, strict=True)
            ]
        return is_variant
