"""The kernel's greatest error against the 40-digit recursion of tests/reference."""

import sys
from itertools import product
from pathlib import Path

import numpy as np
from common import fasta

from ctxtree import ContextTreeKernel, DirichletMixture
from ctxtree.kernel.pair_loop.extended_precision import extended_logs

sys.path.insert(0, str(Path(__file__).parents[1] / "tests"))
from reference.kernel import item_counts, log_kernel_and_cosine


def errors(x, y, tables, mixture, **setting):
    prior = DirichletMixture([weight for weight, _ in mixture], [list(b.values()) for _, b in mixture])
    kernel = ContextTreeKernel(prior=prior, alphabet=list(mixture[0][1]), **setting)
    log_kernel, cosine = log_kernel_and_cosine(*tables, mixture=mixture, **setting)
    log_error = abs(kernel.log_kernel([x], [y])[0, 0] - log_kernel) / max(1, abs(log_kernel))
    if not all(tables):
        return log_error, 0.0
    cosines = kernel.fit_transform([x, y])[0, 1], kernel.transform([y])[0, 0], kernel([x], [y])[0, 0]
    return log_error, np.abs(np.subtract(cosines, cosine)).max()


def grid(_):
    random, found = np.random.default_rng(0), []
    mixed = [(0.3, dict(zip("ACGT", [1e-6, 0.5, 10, 2], strict=True))), (0.7, dict.fromkeys("ACGT", 0.2))]
    priors = [[(1, dict.fromkeys("ACGT", b))] for b in (1e-6, 0.5, 10)] + [mixed]
    for lengths in (0, 30), (30, 50), (3000, 2000), (50, 10**6), (10**6, 10**6):
        x, y = ("".join(random.choice(list("ACGT"), n, p=[0.4, 0.3, 0.2, 0.1])) for n in lengths)
        tables = [item_counts([sequence], 2, "skip") for sequence in (x, y)]
        found += [
            errors(x, y, tables, mixture, depth=2, sigma=sigma, epsilon=epsilon)
            for sigma, epsilon, mixture in product([0.01, 2, 50, 1000, None], [0, 0.05, 0.999, 1], priors)
        ]
    yield (
        "The grid, on DNA from empty to a million bases",
        *(f"{error:.0e}" for error in np.max(found, axis=0)),
    )


def many_contexts(_):
    """Rounding adds up over contexts, so most positions have their own. Long doubles are the reference."""
    random = np.random.default_rng(0)
    x = random.bytes(10**6)
    pair = [x, x[:900_000] + random.bytes(100_000)]
    for sigma in 0.01, 2:
        kernel = ContextTreeKernel(depth=2, sigma=sigma, epsilon=0.999).fit(pair)
        bound = kernel.measure(kernel.alphabet_, "cosine").kernel
        log_kernel, log_cosine = extended_logs(bound.view.windows(kernel.items_), bound.settings)
        log_error = abs(kernel.log_kernel(pair)[0, 1] - log_kernel) / max(1, abs(log_kernel))
        error = abs(kernel(pair)[0, 1] - np.exp(log_cosine))
        yield (
            f"A million random bytes, sigma {sigma} (against long doubles)",
            f"{log_error:.0e}",
            f"{error:.0e}",
        )


def scop_entries(options):
    random = np.random.default_rng(0)
    X = [sequence.upper() for sequence in fasta(options.data / "scop153" / "scop153.fasta")[0]]
    gram = ContextTreeKernel().fit_transform(X)
    setting = {
        "depth": 4,
        "sigma": 2,
        "epsilon": 0.05,
        "mixture": [(1, dict.fromkeys("ACDEFGHIKLMNPQRSTVWY", 0.5))],
    }
    worst = 0.0
    for pair in random.integers(0, len(X), (1000, 2)):
        tables = [item_counts(X[at].split("X"), 4, "skip") for at in pair]
        worst = max(worst, abs(gram[tuple(pair)] - log_kernel_and_cosine(*tables, **setting)[1]))
    assert np.array_equal(gram, gram.T)
    least = np.linalg.eigvalsh(gram)[0]
    yield f"1000 entries of the SCOP matrix, whose least eigenvalue is {least:.0e}", "", f"{worst:.0e}"
