"""For each item, the few others with which it shares most seeds on one diagonal."""

from typing import NamedTuple, Self

import numpy as np

from ctxtree._support.arrays import Array, Codes, Indices, compilable
from ctxtree._support.hashing import mixed
from ctxtree._support.jit import ix, jit_bare, jit_part, wide

# A seed that has occurred more often than this is common. It then meets only its nearest few occurrences,
# which keeps the work linear, and has one vote. A rarer seed says more about which item is the nearest.
_MOST_MET = 48
_MET_IF_COMMON = 2
_VOTES_IF_RARE = 4
_TALLIES = 2**15  # diagonals that are counted at a time; they stay in the cache
_VOTES, _MET, _MEETING = range(3)  # the rows of a shortlist
EARLIER = -1
LATER = 1


class Links(NamedTuple):
    """Pairs of relatives."""

    items: Indices
    others: Indices
    likeness: Array  # 1 for copies

    @classmethod
    def none(cls) -> Self:
        return cls(np.empty(0, np.int64), np.empty(0, np.int64), np.empty(0))

    def followed_by(self, other: Self) -> Self:
        return type(self)(*map(np.concatenate, zip(self, other, strict=True)))


class Seeds(NamedTuple):
    """Those of item i are from `bounds[i]` up to `bounds[i + 1]`."""

    keys: Array  # hashes of 32 bits
    places: Codes  # in the item, from 1. Negative where the key is that of the other strand
    bounds: Indices


class Pairs(NamedTuple):
    """Two items, and the place in each of a seed that they share. Pairs are in the order of `items`."""

    items: Indices
    others: Indices
    places: Codes
    other_places: Codes

    def take(self, rows: Array) -> Self:
        return type(self)(self.items[rows], self.others[rows], self.places[rows], self.other_places[rows])


class SortedSeeds(NamedTuple):
    """In the order of their keys, and then of their items. `ranks` says where each of `Seeds` went."""

    keys: Array
    owners: Codes
    places: Codes
    ranks: Array
    bounds: Indices

    @classmethod
    def of(cls, seeds: Seeds) -> Self:
        # Sorting the keys with their numbers attached is many times quicker than a stable argsort.
        numbered = seeds.keys.astype(np.uint64)
        numbered <<= np.uint64(32)
        numbered |= np.arange(len(numbered), dtype=np.uint32)
        numbered.sort()
        order = numbered.astype(np.uint32)
        del numbered
        ranks = np.empty(len(order), np.uint32)
        ranks[order] = np.arange(len(order), dtype=np.uint32)
        owners = np.arange(len(seeds.bounds) - 1, dtype=np.int32).repeat(np.diff(seeds.bounds))
        return cls(seeds.keys[order], owners[order], seeds.places[order], ranks, seeds.bounds)

    def shortlisted(self, items: Indices, groups: Indices, most: int, step: int) -> Pairs:
        """At most so many pairs for each item, with other groups' items that are EARLIER, or LATER."""
        lists = np.zeros((len(items), 3, most), np.int32)
        _vote(*self, items, compilable(groups), step, np.zeros((_TALLIES, 2), np.uint32), lists)
        rows, slots = np.nonzero(lists[:, _VOTES])
        met = lists[rows, _MET, slots]
        meeting = lists[rows, _MEETING, slots]
        return Pairs(items[rows], self.owners[met].astype(np.int64), self.places[meeting], self.places[met])


@jit_bare
def _vote(
    keys: Array,
    owners: Codes,
    places: Codes,
    ranks: Array,
    bounds: Indices,
    items: Indices,
    groups: Indices,
    step: int,
    tallies: Array,
    lists: Codes,
) -> None:
    """A tally has the hash of a diagonal of two items, and its votes."""
    for row in range(len(items)):
        item = items[row]
        fewest = 0  # votes on the item's list
        for seed in range(bounds[item], bounds[item + 1]):
            rank = wide(ranks[seed])
            beyond = rank + step * (_MOST_MET + 1)
            is_common = 0 <= beyond < len(keys) and keys[beyond] == keys[rank]
            weight = 1 if is_common else _VOTES_IF_RARE
            for distance in range(_MET_IF_COMMON if is_common else _MOST_MET):
                met = rank + step * (distance + 1)
                if not 0 <= met < len(keys) or keys[ix(met)] != keys[ix(rank)]:
                    break
                other = wide(owners[ix(met)])
                # With signed places, this is constant along a match on either strand.
                shift = places[ix(met)] - places[rank] if places[rank] > 0 else places[rank] - places[ix(met)]
                diagonal = mixed(mixed(ix(item * len(groups) + other), wide(0)), wide(shift))
                slot = diagonal % ix(_TALLIES)
                if tallies[slot, 0] != diagonal >> ix(32):
                    tallies[slot, 0] = diagonal >> ix(32)
                    tallies[slot, 1] = 0
                tallies[slot, 1] += weight
                votes = wide(tallies[slot, 1])
                if votes > fewest and groups[other] != groups[item]:
                    fewest = _enter(lists[row], owners, votes, met, rank)


@jit_part
def _enter(shortlist: Codes, owners: Codes, votes: int, met: int, meeting: int) -> int:
    """Put a diagonal in the place of its item's last, or else of the weakest. Gives the fewest votes left."""
    chosen = 0
    for slot in range(shortlist.shape[1]):
        if shortlist[_VOTES, slot] and owners[shortlist[_MET, slot]] == owners[met]:
            chosen = slot
            break
        if shortlist[_VOTES, slot] < shortlist[_VOTES, chosen]:
            chosen = slot
    if votes > shortlist[_VOTES, chosen]:
        shortlist[_VOTES, chosen] = votes
        shortlist[_MET, chosen] = met
        shortlist[_MEETING, chosen] = meeting
    fewest = votes
    for slot in range(shortlist.shape[1]):
        fewest = min(fewest, shortlist[_VOTES, slot])
    return fewest
