"""The alignment metric, cell by cell, and greedy clusters from a whole matrix."""

from Bio.Align import substitution_matrices

BLOSUM = substitution_matrices.load("BLOSUM62")
NOWHERE = (-(10**9), 0, 0)


def reverse_complement(sequence):
    return sequence[::-1].translate(str.maketrans("ACGT", "TGCA"))


def plus(one, other):
    return tuple(a + b for a, b in zip(one, other, strict=True))


def column(a, b, dna):
    """Its score, its matches, and minus its differences."""
    if ("N" if dna else "X") in (a, b):
        return (2 if dna else 0, 0, 0)
    if a == b:
        return (4 if dna else BLOSUM[a][b], 1, 0)
    return (-2 if dna else BLOSUM[a][b], 0, -1)


def best_alignment(x, y, dna):
    first = (-19 if dna else -12, 0, -1)
    further = (-1, 0, -1)
    best, down, across = {}, {}, {}
    for i in range(len(x) + 1):
        for j in range(len(y) + 1):
            if i == 0 or j == 0:
                best[i, j], down[i, j], across[i, j] = (0, 0, 0), NOWHERE, NOWHERE
                continue
            down[i, j] = max(plus(best[i - 1, j], first), plus(down[i - 1, j], further))
            across[i, j] = max(plus(best[i, j - 1], first), plus(across[i, j - 1], further))
            best[i, j] = max(
                plus(best[i - 1, j - 1], column(x[i - 1], y[j - 1], dna)), down[i, j], across[i, j]
            )
    return max(value for (i, j), value in best.items() if i == len(x) or j == len(y))


def distance(x, y, dna):
    strands = [y, reverse_complement(y)] if dna else [y]
    _, matches, minus_differences = max(best_alignment(x, strand, dna) for strand in strands)
    shorter, longer = sorted(len(s) - s.count("N" if dna else "X") for s in (x, y))
    columns = max(matches - minus_differences, shorter / 2, min(32 if dna else 12, longer))
    return (columns - matches) / columns


def words(sequence, length):
    return {sequence[at : at + length] for at in range(len(sequence) - length + 1)}


def joined(X, item, centroids, distances, threshold, word_length, dna):
    """The centroid that an item joins, or else the item."""
    strands = [X[item], reverse_complement(X[item])] if dna else [X[item]]

    def rank(centroid):
        shared = max(len(words(strand, word_length) & words(X[centroid], word_length)) for strand in strands)
        return -shared, distances[item, centroid]

    return min((c for c in centroids if distances[item, c] <= threshold), key=rank, default=item)


def greedy_centroids(X, order, *rule):
    """Each item's centroid."""
    centroids, centroid_of = [], {}
    for item in order:
        centroid_of[item] = joined(X, item, centroids, *rule)
        if centroid_of[item] == item:
            centroids.append(item)
    return [centroid_of[item] for item in range(len(order))]


def random_sequence(random, letters, length):
    return "".join(random.choice(list(letters), length))


def mutated(random, sequence, letters, rate):
    """With substitutions, and fewer insertions and deletions."""
    changed = list(sequence)
    for at in random.choice(len(sequence), random.binomial(len(sequence), rate)):
        changed[at] = random_sequence(random, letters, random.choice([1, 1, 1, 1, 0, 3]))
    return "".join(changed)
