"""DNA that evolves along a known tree, and a plain alignment to hold the fast one to."""

import numpy as np
from Bio.Align import PairwiseAligner


def random_dna(length, rng, weak=0.5):
    return "".join(rng.choice(list("ATCG"), length, p=[weak / 2] * 2 + [(1 - weak) / 2] * 2))


def evolved(dna, distance, rng, indels=0.05):
    """By the model of Jukes and Cantor, with so many insertions and deletions for each substitution."""
    bases = np.array(list(dna), object)
    redrawn = rng.random(len(bases)) < 1 - np.exp(-4 * distance / 3)
    bases[redrawn] = rng.choice(list("ACGT"), redrawn.sum())
    for at in np.flatnonzero(rng.random(len(bases)) < indels * distance):
        size = rng.geometric(0.3)
        if rng.random() < 0.5:
            bases[at : at + size] = ""
        else:
            bases[at] += random_dna(size, rng)
    return "".join(bases)


def along_a_tree(n_leaves, length, rng, shortest=0.01, longest=0.05):
    """The leaves, and the length of the path between each two."""
    leaves = [random_dna(length, rng)]
    paths = np.zeros((1, 1))
    while len(leaves) < n_leaves:
        parent = rng.integers(len(leaves))
        rows = [*range(len(leaves)), parent]
        leaves = [leaves[row] for row in rows]
        paths = paths[np.ix_(rows, rows)]
        for child in (parent, -1):
            branch = rng.uniform(shortest, longest)
            leaves[child] = evolved(leaves[child], branch, rng)
            paths[child] += branch
            paths[:, child] += branch
            paths[child, child] = 0
    return leaves, paths


def aligned_distance(one, other):
    aligner = PairwiseAligner(match_score=2, mismatch_score=-2, open_gap_score=-8, extend_gap_score=-1)
    counts = aligner.align(one, other)[0].counts()
    return -0.75 * np.log(1 - counts.mismatches / (counts.mismatches + counts.identities) / 0.75)
