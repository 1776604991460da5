"""The compiled and folded fits, held to plain sums over strings."""

from collections import Counter
from dataclasses import replace

import numpy as np
import pytest
from reference.vectors import reverse_complement

from ctxtree import SequenceClassifier, SequenceSet, load, save
from ctxtree.data.settling import fit_alphabet
from ctxtree.errors import InputError
from ctxtree.features.parts import Part
from ctxtree.scoring.base_chains import BaseChains
from ctxtree.scoring.deep_contexts import Sampling
from ctxtree.scoring.weighted import Member, WeightedSum
from ctxtree.training.problem import Problem
from ctxtree.training.solvers import chains, genomes


def problem_of(X, classes, alphabet="auto"):
    return Problem(fit_alphabet(X, alphabet), np.array(classes), np.arange(len(X)), None, 0, 1)


def words(text, width):
    return [word for at in range(len(text) - width + 1) if "N" not in (word := text[at : at + width])]


def bases(length, seed):
    return "".join(np.random.default_rng(seed).choice(list("ACGT"), length, p=[0.4, 0.3, 0.2, 0.1]))


def kneser_ney(texts, n_symbols):
    """Of depth 2: the probability of a word's last symbol, and the share that backs off in a context."""
    seen = Counter(
        word for text in texts for width in (1, 2, 3) for word in words("^" + text, width) if word != "^"
    )
    counts = {word: sum(longer[1:] == word for longer in seen) or count for word, count in seen.items()}

    def after(context):
        return [count for word, count in counts.items() if word[:-1] == context]

    def backing_off(context):
        return chains.DISCOUNT * len(after(context)) / sum(after(context)) if after(context) else 1

    def probability(word):
        kept = max(counts.get(word, 0) - chains.DISCOUNT, 0) / max(sum(after(word[:-1])), 1)
        return kept + backing_off(word[:-1]) * (probability(word[1:]) if len(word) > 1 else 1 / n_symbols)

    return probability, backing_off


@pytest.mark.parametrize("most_dense", [0, 2**21])
def test_a_tree_of_weights_gives_the_chain_s_likelihood(monkeypatch, most_dense):
    monkeypatch.setattr(chains, "_MOST_DENSE", most_dense)
    X = [bases(14, seed) for seed in range(6)]
    problem = problem_of(X, [0, 1] * 3)
    tree = chains.fit_chains(problem, Part(((1, 2),), every_depth=True, values="counts", norm="root")).scorer
    for text in bases(9, 10), bases(30, 11), "T":
        expected = []
        for probability, backing_off in (kneser_ney(X[number::2], 4) for number in (0, 1)):
            padded = "^" + text
            terms = [probability(padded[max(at - 2, 0) : at + 1]) for at in range(1, len(padded))]
            at_the_ends = backing_off(padded[-1]) * backing_off(padded[-2:]) / backing_off("^")
            expected.append(np.log([*terms, at_the_ends]).sum() / np.sqrt(len(text)))
        [found] = tree.scores(problem.items.alphabet.encode([text]))
        assert found[1] - found[0] == pytest.approx(expected[1] - expected[0], abs=1e-5)


@pytest.mark.parametrize("both_strands", [False, True])
def test_hits_are_the_shared_words(both_strands):
    shared = bases(300, 2)
    X = [bases(2000, 0) + shared, shared + bases(2000, 1)]
    scorer = genomes.fit_deep_contexts(problem_of(X, [0, 1]), both_strands).scorer
    width = scorer.sampling.width
    queries = [X[0][1900:2100], reverse_complement(X[1][250:400]), X[0][:40] + "N" + X[0][41:90], "ACG"]
    known = [set(words(text, width) + words(reverse_complement(text), width) * both_strands) for text in X]
    known = [
        {word for word in of_class if len(set(words(word, 3))) > 0.55 * (width - 2)} for of_class in known
    ]
    expected = [
        [sum(word in of_class for word in words(text, width)) for of_class in known] for text in queries
    ]
    assert scorer.scores(scorer.alphabet.encode(queries)) ** 2 == pytest.approx(np.array(expected))
    for item, hits in (
        (X[0][:20] + "--" + X[0][20:40], 41 - width),
        (SequenceSet([X[0][:20], X[0][20:40]]), 42 - 2 * width),
    ):
        weights, rest = scorer.contributions(scorer.alphabet.encode([item]), np.array([1.0, 0.0]))
        assert weights.sum() + rest == pytest.approx(np.sqrt(hits))


def test_a_sample_is_the_same_on_either_strand():
    items = fit_alphabet([bases(20_000, 0), reverse_complement(bases(20_000, 0))])
    forward, backward = (Sampling(21, 4, True).of(items.slice(at, at + 1))[0] for at in (0, 1))
    assert forward.tolist() == backward[::-1].tolist()
    assert len(forward) == pytest.approx(5000, rel=0.05)


def test_chains_of_bases_give_smoothed_log_probabilities():
    X = [bases(2000, 0), bases(2000, 1)[::-1].replace("AC", "GG")]
    scorer = genomes.fit_base_chains(problem_of(X, [0, 1]), True).scorer
    assert scorer.width == 3

    def log_likelihood(text, genome):
        counted = Counter(words(genome, 3) + words(reverse_complement(genome), 3))

        def probability(word):
            ends = [
                sum(n for seen, n in counted.items() if seen.endswith(word[:-1] + base)) for base in "ACGT"
            ]
            shorter = probability(word[1:]) if len(word) > 1 else 0.25
            return (ends["ACGT".index(word[-1])] + 32 * shorter) / (sum(ends) + 32)

        both = words(text, 3) + words(reverse_complement(text), 3)
        return np.log(list(map(probability, both))).sum() / 2 / np.sqrt(len(both) / 2)

    text = bases(30, 5) + "N" + bases(10, 6)
    item = scorer.alphabet.encode([text])
    lead = log_likelihood(text, X[1]) - log_likelihood(text, X[0])
    assert scorer.scores(item)[0] @ [-1, 1] == pytest.approx(lead, abs=1e-5)
    assert scorer.contributions(item, np.array([-1.0, 1.0]))[0].sum() == pytest.approx(lead, abs=1e-5)


def test_a_file_whose_fit_has_no_outputs_is_refused(tmp_path):
    fitted = SequenceClassifier(recipe="chains").fit([bases(50, 0), bases(50, 1)], ["a", "b"])
    member = Member("chains", BaseChains(fitted.alphabet_, np.empty((16, 0), np.float32)), 1.0)
    fitted._predictor = replace(fitted._predictor, scorer=WeightedSum([member], np.ones(1), np.ones((1, 1))))
    save(fitted, tmp_path / "model")
    with pytest.raises(InputError, match="no outputs"):
        load(tmp_path / "model")
