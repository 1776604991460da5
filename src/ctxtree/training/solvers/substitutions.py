"""The effect of every substitution in one protein, from the few that were measured.

Least squares on a kernel between substitutions, which says whose effects should be alike. An item's score is
a sum over its substitutions, so the fit folds into a table of sites and residues.
"""

from collections.abc import Iterator

import numpy as np
from scipy.sparse import csr_array

from ctxtree._support.arrays import Codes, Floats, Indices
from ctxtree.data.alphabet import Alphabet, Encoded
from ctxtree.scoring.substitutions import SubstitutionEffects, items_at, substitutions_in
from ctxtree.searching.index.scoring import scoring_for
from ctxtree.training.problem import Fitted, Problem
from ctxtree.training.solvers.ridge import fit_exactly

# The likeness of two sites falls by a factor of e over so many residues: along any chain, and along a helix.
_REACH, _REACH_IN_HELIX = 4.0, 7.0
_HELICAL_TURN = 3.6  # residues
_RESIDUE_WIDTH = 16.0  # likewise for two residues, in the squared distance that BLOSUM62 implies
# Beside what holds for a site: what holds for the new residue there, and for the two residues at any site.
_SHARE_OF_RESIDUE, _SHARE_OF_TYPE = 0.5, 0.3
_SHARE_OF_MILDNESS = 0.3  # of the BLOSUM score itself, within the latter
_ROUNDING = 1e-9  # items that spread less, for their length, are all the same
_BLOCK_ENTRIES = 2**21  # of the kernel between substitutions, that are held at once


def fit_substitutions(problem: Problem, penalties: list[float]) -> Fitted:
    """A penalty is measured in the mean squared distance of the items from their mean."""
    items = problem.items
    n_residues = len(items.alphabet.known)
    consensus = consensus_of(items)
    kernel = _Kernel(consensus, items.alphabet)
    positions, sites = substitutions_in(items, consensus)
    seen, columns = np.unique(sites * n_residues + items.codes[positions], return_inverse=True)
    has = csr_array((np.ones(len(columns)), (items_at(items, positions), columns)), (len(items), len(seen)))

    gram = np.zeros((len(items), len(items)))
    for span, block in kernel.blocks(seen, seen):
        of_block = has[:, span]
        rows = np.flatnonzero(np.diff(of_block.indptr))
        gram[rows] += of_block[rows] @ (block @ has.T)
    spread = float(gram.diagonal().mean() - gram.mean())
    if spread <= _ROUNDING * gram.diagonal().mean():
        spread = np.inf
    gram /= spread
    duals, intercepts, held_out = fit_exactly(problem, gram, penalties)

    of_seen = has.T @ duals / spread
    every = np.arange(len(consensus) * n_residues)
    effects = np.concatenate([block @ of_seen for _, block in kernel.blocks(every, seen)])
    effects = effects.reshape(len(consensus), n_residues, -1)
    return Fitted(SubstitutionEffects(items.alphabet, consensus, effects, intercepts), held_out)


def consensus_of(items: Encoded) -> Codes:
    """The commonest residue at each site of the items that have the median length."""
    table = lined_up(items)
    counts = [np.count_nonzero(table == residue, axis=0) for residue in range(len(items.alphabet.known))]
    return np.asarray(np.argmax(counts, axis=0), np.int32)


def lined_up(items: Encoded) -> Codes:
    """A row for each item that has the median length."""
    length = np.sort(items.lengths)[len(items) // 2]
    rows = np.flatnonzero(items.lengths == length)
    return items.take(rows).codes.reshape(len(rows), length)


class _Kernel:
    """Between substitutions, each of which is numbered `site * n_residues + new residue`."""

    def __init__(self, consensus: Codes, alphabet: Alphabet) -> None:
        n_residues = len(alphabet.known)
        blosum = scoring_for(alphabet).matrix[:n_residues, :n_residues]
        distances = np.add.outer(blosum.diagonal(), blosum.diagonal()) - 2 * blosum
        self.consensus = consensus
        self.of_residues = np.exp(-distances / _RESIDUE_WIDTH)
        changes = blosum[~np.eye(n_residues, dtype=bool)]
        self.mildness = (blosum - changes.mean()) / changes.std()
        apart = np.arange(len(consensus))
        on_one_face = np.exp(-apart / _REACH_IN_HELIX) * np.cos(2 * np.pi * apart / _HELICAL_TURN)
        self.of_sites = np.exp(-apart / _REACH) + on_one_face
        self.of_sites[0] += 1

    def blocks(self, rows: Indices, columns: Indices) -> Iterator[tuple[slice, Floats]]:
        step = max(1, _BLOCK_ENTRIES // max(len(columns), 1))
        for first in range(0, len(rows), step):
            span = slice(first, first + step)
            yield span, self.between(rows[span], columns)

    def between(self, rows: Indices, columns: Indices) -> Floats:
        sites, new = np.divmod(rows, len(self.of_residues))
        other_sites, other_new = np.divmod(columns, len(self.of_residues))
        old = self.consensus[sites]
        other_old = self.consensus[other_sites]
        of_sites = self.of_sites[np.abs(sites[:, None] - other_sites)]
        of_new = self.of_residues[new][:, other_new]
        of_old = self.of_residues[old][:, other_old]
        of_mildness = np.outer(self.mildness[old, new], self.mildness[other_old, other_new])
        of_types = (1 + of_old) * (1 + of_new) + _SHARE_OF_MILDNESS * of_mildness
        return np.asarray(of_sites * (1 + _SHARE_OF_RESIDUE * of_new) + _SHARE_OF_TYPE * of_types)
