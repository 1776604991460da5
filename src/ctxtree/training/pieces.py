"""Users train on books and genomes, and ask about pages and reads. So long items are tested in pieces.

Genes are tested in pieces and learned whole. Longer items are learned in pieces too.
"""

from dataclasses import replace
from functools import reduce
from typing import NamedTuple

import numpy as np

from ctxtree._support.arrays import Flags, Floats, Indices, bounds_of, owners_of, sums_by
from ctxtree.counting.windows import counted_positions
from ctxtree.data.alphabet import Encoded
from ctxtree.data.copies import joined_by_copies
from ctxtree.data.stretches import stretches
from ctxtree.training.problem import Fold, Pieces, Problem

_LONG = 5000  # symbols; such items are cut
_LONG_IF_ALONE = 1000  # the same where a class has too few items to hold one out
_GENE = 500
_NEARLY_ALL = 0.9  # of a class's items
_MOST_IN_ONE_GROUP = 0.8  # of a class's symbols, if that group is to be held out whole
_ENOUGH_CLASSES = 10  # that can spare an item, however many others cannot
_BLOCKS_A_CLASS, _SHORTEST_BLOCK = 10, 500
# The lengths that training pieces take in turn. A cut loses the deep contexts of DNA that span it.
_LENGTHS, _LENGTHS_OF_DNA = (500, 500, 500, 500, 2000, 4000), (10_000,)
_MOST_LEARNED = 8_000_000  # symbols other than DNA; a linear model gains little from more
_N_QUESTIONS, _N_QUESTIONS_OF_DNA = 3000, 6000
_SHORTEST_QUESTION, _LONGEST_QUESTION, _LONGEST_QUESTION_OF_DNA = 100, 100_000, 20_000
_FEWEST_IN_A_ROW = 12  # countable symbols that a piece must have
# Most reads are of a stretch that some reference has, changed by up to so much.
_SHARE_OF_MUTANTS, _MOST_CHANGED = 0.75, 0.1
_LONG_READ, _MOST_CHANGED_IF_LONG = 300, 0.16  # the machines that give longer reads make more errors


class _Blocks(NamedTuple):
    """Spans of the user's codes that are held out whole. Each lies within one item."""

    starts: Indices
    lengths: Indices
    items: Indices
    groups: Indices


def with_pieces(problem: Problem, are_markers: bool = False) -> Problem:
    """The problem as it should be learned and tested, which for short items is as it is.

    Marker genes stay whole even where each taxon has only one.
    """
    alphabet = problem.items.alphabet
    if not problem.has_classes or alphabet.end or alphabet.domain == "protein":
        return problem
    length = float(np.median(_usual_lengths(problem)))
    can_spare_items = _can_spare_items(problem)
    if length >= (_LONG if can_spare_items or are_markers else _LONG_IF_ALONE):
        return problem if _long_items_are_strays(problem) else _cut(problem, can_spare_items)
    if alphabet.traits.stranded and length > _GENE and problem.folds:
        return replace(problem, pieces=_reads_of_genes(problem))
    return problem


def _usual_lengths(problem: Problem) -> Floats:
    """For each class, that of the item in which a typical symbol lies. Small contigs count for little."""
    lengths = problem.items.lengths.astype(float)
    return np.asarray(np.bincount(problem.classes, lengths**2) / np.bincount(problem.classes, lengths))


def _long_items_are_strays(problem: Problem) -> bool:
    """As where a book lies among the messages of one class. Cut up, it would pass for most of that class.

    A genome among its small contigs looks alike, but then the other classes have long items too.
    """
    shares_short = np.bincount(problem.classes, problem.items.lengths <= _GENE) / np.bincount(problem.classes)
    return bool(shares_short.min() >= _NEARLY_ALL and np.mean(_usual_lengths(problem) <= _GENE) >= 0.5)


def _can_spare_items(problem: Problem) -> bool:
    """Whether enough classes have a second group, and so can be tested on whole items."""
    pairs, pair_of = np.unique(
        np.column_stack([problem.classes, problem.groups]), axis=0, return_inverse=True
    )
    sizes = np.bincount(pair_of, problem.items.lengths)
    largest = np.zeros(problem.n_classes)
    np.maximum.at(largest, pairs[:, 0], sizes)
    can_spare = largest <= _MOST_IN_ONE_GROUP * np.bincount(pairs[:, 0], sizes)
    return bool(can_spare.sum() >= 2 and (can_spare.mean() >= 0.5 or can_spare.sum() >= _ENOUGH_CLASSES))


def _reads_of_genes(problem: Problem) -> Pieces:
    """Each tested gene, and a stretch of it."""
    items = problem.items
    random = problem.random()
    tested = problem.asked
    rows = np.tile(random.permutation(tested)[:_N_QUESTIONS], 1 + _N_QUESTIONS // (2 * len(tested)))
    whole = items.lengths[rows]
    drawn = _SHORTEST_QUESTION * (whole / _SHORTEST_QUESTION) ** random.random(len(rows))
    lengths = np.minimum(drawn, whole).astype(np.int64)
    starts = bounds_of(items.lengths)[rows] + random.integers(whole - lengths + 1)
    reads = stretches(items, starts, starts + lengths)
    usable = _countable(reads)
    rows = np.concatenate([tested, rows[usable]])
    whole_of = np.concatenate([tested, np.full(len(usable), -1)])
    questions = items.take(tested).followed_by(reads.take(usable))
    return Pieces(questions, rows, problem.shares[rows], whole_of, np.zeros(len(rows), bool))


def _cut(whole: Problem, spares_items: bool) -> Problem:
    problem = whole if spares_items else _without_copies(whole)
    blocks = _blocks_of(problem, spares_items)
    items, block_of = _training_pieces(problem, blocks)
    classes = problem.classes[blocks.items[block_of]]
    if len(np.unique(classes)) < problem.n_classes:  # some class has nothing but very short items
        return whole
    # Neither the length of a class's items nor the number of its contigs says how common it is.
    priors = sums_by(problem.classes, problem.shares)
    if problem.items.alphabet.traits.stranded or not spares_items:
        priors /= np.bincount(problem.classes)
    weights = problem.shares[blocks.items[block_of]]
    weights = weights * (priors / np.bincount(classes, weights))[classes]
    groups = np.unique(blocks.groups[block_of], return_inverse=True)[1]
    cut = Problem(items, classes, groups, None, problem.seed, problem.n_jobs, weights, is_cut=True)
    if not cut.folds:
        return cut
    parts = [_questions(problem, cut, fold, blocks, block_of) for fold in cut.folds]
    if spares_items:
        parts += [_whole_items(problem, fold, blocks.items[block_of]) for fold in cut.folds]
    rows = np.concatenate([part.rows for part in parts])
    shares = (priors / np.maximum(np.bincount(classes[rows], minlength=len(priors)), 1))[classes[rows]]
    pieces = Pieces(
        reduce(Encoded.followed_by, (part.items for part in parts)),
        rows,
        shares / shares.mean(),
        np.concatenate([part.whole_of for part in parts]),
        np.concatenate([part.is_mutant for part in parts]),
    )
    return replace(cut, pieces=pieces)


def _without_copies(problem: Problem) -> Problem:
    """One of each within a class. A block that is held out would otherwise be learned from its copy."""
    if len(np.unique(problem.groups)) == len(problem):  # copies share a group
        return problem
    rows = problem.one_of_each(joined_by_copies(np.arange(len(problem)), problem.items))
    return problem if len(rows) == len(problem) else problem.part(rows)


def _blocks_of(problem: Problem, spares_items: bool) -> _Blocks:
    lengths = problem.items.lengths
    firsts = bounds_of(lengths)[:-1]
    if spares_items:
        return _Blocks(firsts, lengths, np.arange(len(lengths)), problem.groups)
    # Each class is cut into about the same number of blocks, however many items it has.
    block_lengths = np.bincount(problem.classes, lengths)[problem.classes] / _BLOCKS_A_CLASS
    counts = np.maximum(np.rint(lengths / np.maximum(block_lengths, _SHORTEST_BLOCK)), 1).astype(np.int64)
    bounds = bounds_of(counts)
    items = owners_of(bounds)
    numbers = np.arange(len(items)) - bounds[items]
    starts, stops = (lengths[items] * place // counts[items] for place in (numbers, numbers + 1))
    return _Blocks(firsts[items] + starts, stops - starts, items, np.arange(len(items)))


def _training_pieces(problem: Problem, blocks: _Blocks) -> tuple[Encoded, Indices]:
    """Pieces that do not overlap, and the block of each."""
    is_dna = problem.items.alphabet.traits.stranded
    edges = bounds_of(_LENGTHS_OF_DNA if is_dna else _LENGTHS)
    round_bounds = bounds_of(-(-blocks.lengths // edges[-1]))
    block_of = owners_of(round_bounds)
    round_starts = (np.arange(len(block_of)) - round_bounds[block_of]) * edges[-1]
    block_of = block_of.repeat(len(edges) - 1)
    starts, stops = (
        np.minimum(np.add.outer(round_starts, offsets).ravel(), blocks.lengths[block_of])
        for offsets in (edges[:-1], edges[1:])
    )
    kept = np.flatnonzero(stops > starts)
    if not is_dna:
        kept = kept[_even_sample(problem, blocks.items[block_of[kept]], (stops - starts)[kept])]
    firsts = blocks.starts[block_of[kept]]
    pieces = stretches(problem.items, firsts + starts[kept], firsts + stops[kept])
    usable = _countable(pieces)
    return pieces if len(usable) == len(pieces) else pieces.take(usable), block_of[kept[usable]]


def _even_sample(problem: Problem, items: Indices, lengths: Indices) -> Flags:
    """Pieces up to the budget, as even among the classes and then among their items as sizes allow."""
    pieces_an_item = np.bincount(items)[items]
    items_a_class = np.bincount(problem.classes)[problem.classes[items]]
    order = np.argsort(problem.random().random(len(items)) * pieces_an_item * items_a_class)
    is_kept = np.zeros(len(items), bool)
    is_kept[order[np.cumsum(lengths[order]) <= _MOST_LEARNED]] = True
    is_kept[np.unique(items, return_index=True)[1]] = True  # so that every item is in some fold
    return is_kept


def _questions(problem: Problem, cut: Problem, fold: Fold, blocks: _Blocks, block_of: Indices) -> Pieces:
    """Stretches of the blocks that a fold holds out, as many for each class. Those of DNA have mutants."""
    is_dna = problem.items.alphabet.traits.stranded
    random = np.random.default_rng([problem.seed, fold.test[0]])
    n_questions = (_N_QUESTIONS_OF_DNA if is_dna else _N_QUESTIONS) // len(cut.folds)
    tested_classes = np.unique(cut.classes[fold.test])
    classes = np.resize(tested_classes, max(n_questions, 2 * len(tested_classes)))
    rows = _drawn_from(fold.test, classes, cut, random)
    is_mutant = random.random(len(rows)) < (_SHARE_OF_MUTANTS if is_dna else 0)
    sources = block_of[np.where(is_mutant, _drawn_from(fold.train, classes, cut, random), rows)]
    # Each doubling of the length has 1/√2 as many, so that the long ones do not take all the time.
    shortest, longest = np.array(
        [_SHORTEST_QUESTION, _LONGEST_QUESTION_OF_DNA if is_dna else _LONGEST_QUESTION]
    )
    drawn = random.uniform(longest**-0.5, shortest**-0.5, len(rows)) ** -2
    lengths = np.minimum(drawn.astype(np.int64), blocks.lengths[sources])
    starts = blocks.starts[sources] + random.integers(blocks.lengths[sources] - lengths + 1)
    items = stretches(problem.items, starts, starts + lengths)
    if is_dna:
        most_changed = np.where(lengths > _LONG_READ, _MOST_CHANGED_IF_LONG, _MOST_CHANGED)
        rates = np.where(is_mutant, random.uniform(0, most_changed), 0).repeat(lengths)
        changed = np.flatnonzero((random.random(items.size) < rates) & (items.codes >= 0))
        items.codes[changed] = (items.codes[changed] + random.integers(1, 4, len(changed))) % 4
    usable = _countable(items)
    return Pieces(items.take(usable), rows[usable], np.empty(0), np.full(len(usable), -1), is_mutant[usable])


def _drawn_from(rows: Indices, classes: Indices, cut: Problem, random: np.random.Generator) -> Indices:
    """One of the rows for each of these classes, with a chance that follows its length."""
    rows = rows[np.argsort(cut.classes[rows], kind="stable")]
    reach = bounds_of(cut.items.lengths[rows])
    first, stop = (reach[np.searchsorted(cut.classes[rows], classes, side)] for side in ("left", "right"))
    drawn: Indices = rows[np.searchsorted(reach, random.integers(first, stop), "right") - 1]
    return drawn


def _whole_items(problem: Problem, fold: Fold, item_of: Indices) -> Pieces:
    items, firsts = np.unique(item_of[fold.test], return_index=True)
    return Pieces(
        problem.items.take(items), fold.test[firsts], np.empty(0), items, np.zeros(len(items), bool)
    )


def _countable(items: Encoded) -> Indices:
    return np.flatnonzero(counted_positions(items, _FEWEST_IN_A_ROW, "skip"))
