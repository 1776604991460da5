"""The recipes for remote homologues and for variants of one protein."""

import subprocess
import sys
from dataclasses import replace

import numpy as np
import pytest
from sklearn.metrics import roc_auc_score

from ctxtree.data.settling import fit_alphabet
from ctxtree.errors import ModelFileError
from ctxtree.features.parts import Part
from ctxtree.scoring.homologues import Homologues
from ctxtree.scoring.substitutions import SubstitutionEffects
from ctxtree.training.learners import Gaussian
from ctxtree.training.problem import Problem
from ctxtree.training.protein_learners import Alignments, Substitutions, are_variants, has_small_family
from ctxtree.training.request import Request
from ctxtree.training.solvers import substitutions
from ctxtree.training.solvers.homologues import MOST_REFERENCES, fit_homologues

RESIDUES = list("ACDEFGHIKLMNPQRSTVWY")
REQUEST = Request(method="auto", recipe=None, start="pad", both_strands=False)


def protein(random, length=80):
    return "".join(random.choice(RESIDUES, length))


def mutated(random, sequence, rate):
    return "".join(random.choice(RESIDUES) if random.random() < rate else old for old in sequence)


def encoded(X):
    return fit_alphabet(X, "protein")


def problem_of(X, classes=None, values=None, groups=None):
    classes = np.zeros(len(X), np.int64) if classes is None else np.array(classes)
    return Problem(encoded(X), classes, np.arange(len(X)) if groups is None else groups, values, 0, 1)


def families(n_families=1, size=20, n_others=200):
    """Unrelated proteins, and then each family's distant members."""
    random = np.random.default_rng(0)
    X = [protein(random, random.integers(60, 140)) for _ in range(n_others)]
    for _ in range(n_families):
        ancestor = protein(random)
        X += [protein(random, random.integers(40)) + mutated(random, ancestor, 0.6) for _ in range(size)]
    return X, np.repeat(np.arange(n_families + 1), [n_others] + [size] * n_families)


def variants(n_items=150, length=200):
    """Single mutants, whose harm depends on the region. Most sites are changed once or never."""
    random = np.random.default_rng(0)
    wild = protein(random, length)
    sites = random.integers(length, size=n_items)
    X = [
        wild[:at] + random.choice([new for new in RESIDUES if new != wild[at]]) + wild[at + 1 :]
        for at in sites
    ]
    return wild, X, np.sin(sites / 5) + random.normal(0, 0.1, n_items)


KERNEL = Gaussian([Part(((1,),))], penalty=3.0, tuned=False)


def fitted_family(problem):
    return Alignments(KERNEL).candidate("homologues", problem, REQUEST).fit(problem)


def fitted_variants(problem):
    return Substitutions(0.1).candidate("substitutions", problem, REQUEST).fit(problem)


def test_weak_alignments_add_up_to_a_family():
    X, classes = families(size=40)
    problem = problem_of(X[::2], classes[::2])
    scorer, _ = fit_homologues(problem)
    assert roc_auc_score(classes[1::2], scorer.scores(encoded(X[1::2]))[:, 0]) > 0.97


@pytest.mark.parametrize("n_families", [1, 2])
def test_held_out_scores_are_those_of_a_fit_without_the_group(n_families):
    X, classes = families(n_families, n_others=40)
    problem = problem_of(X, classes, groups=np.arange(len(X)) // 2)
    _, held_out = fit_homologues(problem)
    for group in 0, 25:
        rows = np.flatnonzero(problem.groups == group)
        scorer, _ = fit_homologues(problem.part(np.flatnonzero(problem.groups != group)))
        assert np.allclose(held_out.only(rows).scores, scorer.scores(problem.items.take(rows)))


@pytest.mark.parametrize("n_families", [1, 2])
def test_alignments_and_the_kernel_have_an_equal_say(n_families):
    problem = problem_of(*families(n_families, n_others=60))
    both = fitted_family(problem)
    kernel = KERNEL.candidate("pairs", problem, REQUEST).fit(problem)
    aligned = fit_homologues(problem)
    of_both, of_kernel, of_aligned = (
        fit.held_out.only(np.arange(60)).scores for fit in (both, kernel, aligned)
    )
    scale = np.sqrt(of_kernel.var(axis=0).sum() / of_aligned.var(axis=0).sum())
    assert np.allclose(of_both, of_kernel + scale * of_aligned)
    of_both, of_kernel, of_aligned = (fit.scorer.scores(problem.items) for fit in (both, kernel, aligned))
    assert np.allclose(of_both, of_kernel + scale * of_aligned)


def test_one_example_of_each_class_is_enough():
    problem = problem_of(*families(size=1, n_others=1))
    scorer, held_out = fitted_family(problem)
    assert held_out is None
    assert np.sign(scorer.scores(problem.items)[:, 0]).tolist() == [-1, 1]


def test_near_copies_count_once_and_a_large_class_is_sampled():
    X, classes = families(size=4, n_others=300)
    copies = [X[-1] + residue for residue in RESIDUES[:9]]
    scorer, _ = fit_homologues(problem_of(X + copies, [*classes, *[1] * 9]))
    assert len(scorer.references) == MOST_REFERENCES + 13
    assert np.allclose(np.sort(scorer.coefficients[-13:, 0]), [0.025] * 10 + [0.25] * 3)


def test_which_data_each_recipe_suits():
    random = np.random.default_rng(0)
    X, classes = families(n_others=300)
    assert has_small_family(problem_of(X, classes))
    assert not are_variants(problem_of([protein(random) for _ in range(50)]))
    assert not has_small_family(problem_of(X, np.arange(len(X)) % 2))
    assert not has_small_family(problem_of(X, np.arange(len(X)) % 20))
    assert not has_small_family(problem_of([10 * x for x in 3 * X], np.tile(classes, 3)))
    _, X, values = variants()
    assert are_variants(problem_of([*X, "MKV"]))
    assert not has_small_family(problem_of(X, (values > 0).astype(int)))


def test_unmeasured_sites_borrow_from_their_neighbours():
    _, X, values = variants(300)
    scorer, _ = fitted_variants(problem_of(X[:150], values=values[:150]))
    assert np.corrcoef(scorer.scores(encoded(X[150:]))[:, 0], values[150:])[0, 1] > 0.85


def test_variants_are_classified():
    _, X, values = variants(300)
    classes = np.digitize(values, [-0.5, 0.5])
    scorer, _ = fitted_variants(problem_of(X[:150], classes[:150]))
    assert np.mean(scorer.scores(encoded(X[150:])).argmax(axis=1) == classes[150:]) > 0.6


def test_the_table_of_effects_gives_the_held_out_scores(monkeypatch):
    """With several substitutions an item, and the kernel in several blocks."""
    monkeypatch.setattr(substitutions, "_BLOCK_ENTRIES", 5000)
    random = np.random.default_rng(0)
    wild = protein(random, 30)
    problem = problem_of([mutated(random, wild, 0.1) for _ in range(60)], values=random.normal(size=60))
    _, held_out = substitutions.fit_substitutions(problem, [0.1])
    weightless = replace(problem, weights=np.where(np.arange(60) == 7, 1e-9, 1))
    scorer, _ = substitutions.fit_substitutions(weightless, [0.1 * weightless.shares[0]])
    assert np.allclose(scorer.scores(problem.items)[7], held_out.only(np.array([7])).scores)


def test_effects_add_up_and_follow_an_alignment():
    wild, X, values = variants()
    scorer, _ = fitted_variants(problem_of(X, values=values))
    mutant = wild[:100] + ("W" if wild[100] != "W" else "A") + wild[101:]
    spellings = [mutant, "MGSS" + mutant, mutant[:30] + mutant[33:], "X" + mutant[1:] + "*"]
    scores = scorer.scores(encoded(spellings))
    assert np.allclose(scores, scores[0])
    terms, rest = scorer.contributions(encoded([spellings[1]]), np.ones(1))
    assert np.flatnonzero(terms).tolist() == [104]
    assert np.isclose(terms.sum() + rest, scores[0, 0])
    assert np.isfinite(scorer.scores(encoded(["A", "XXA", "P" * 20_000]))).all()


@pytest.mark.parametrize("X", [["MKVLA"] * 20, ["MKVLA"], ["MKVLA", "MKVLW"]])
def test_variants_that_hardly_vary(X):
    scorer, _ = fitted_variants(problem_of(X, values=np.arange(len(X), dtype=float)))
    assert -len(X) <= scorer.scores(encoded(["MKWLA"]))[0, 0] <= len(X)


def test_stored_states_are_checked():
    X, classes = families(n_others=10)
    homologues, _ = fitted_family(problem_of(X, classes))
    _, X, values = variants()
    effects, _ = fitted_variants(problem_of(X, values=values))
    for scorer in homologues, effects:
        restored = type(scorer)._from_state(scorer._state())
        assert np.array_equal(restored.scores(encoded(X)), scorer.scores(encoded(X)))
    for change in (
        {"references": fit_alphabet(["ACGT"] * 30, "dna")},
        {"coefficients": np.zeros((30, 2))},
        {"machine": effects},
    ):
        with pytest.raises(ModelFileError):
            Homologues._from_state(homologues._state() | change)
    for change in {"consensus": effects.consensus + 20}, {"effects": effects.effects[1:]}:
        with pytest.raises(ModelFileError):
            SubstitutionEffects._from_state(effects._state() | change)


def test_scoring_imports_no_scikit_learn():
    modules = "sys, ctxtree.scoring.homologues, ctxtree.scoring.substitutions"
    subprocess.run(
        [sys.executable, "-c", f"import {modules}; assert 'sklearn' not in sys.modules"], check=True
    )


def test_a_close_relative_counts_though_it_is_not_among_the_sampled_references():
    X, classes = families(n_others=600)
    scorer, _ = fitted_family(problem_of(X, classes))
    random = np.random.default_rng(1)
    queries = encoded([mutated(random, x, 0.35) for x in X[:40]] + [protein(random) for _ in range(40)])
    added = scorer.scores(queries) - replace(scorer, relatives=None).scores(queries)
    assert (added[:40] < 0).all()
    assert not added[40:].any()
    assert np.array_equal(Homologues._from_state(scorer._state()).scores(queries), scorer.scores(queries))
