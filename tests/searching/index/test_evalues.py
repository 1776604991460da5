"""E-values follow their formulas, and hits are ranked by them."""

import numpy as np
import pytest

from ctxtree import SequenceIndex
from ctxtree.data.settling import fit_alphabet
from ctxtree.searching.index.hits import Hits
from ctxtree.searching.index.scoring import scoring_for


def test_the_evalue_of_dna_is_that_of_karlin_and_altschul():
    random = np.random.default_rng(0)
    query = "".join(random.permutation(list("ACGT" * 10)))
    database = ["".join(random.choice(list("ACGT"), 200)) for _ in range(50)]
    database[7] = database[7][:80] + query + database[7][120:]
    found = SequenceIndex().fit(database).search([query], top=1)
    span = 10  # of a chance alignment here, which cannot start so near an end
    expected = 0.41 * 2 * (len(query) - span) * 50 * (200 - span) * np.exp(-0.625 * 2 * len(query))
    assert found.indices.tolist() == [[7]]
    assert np.log(found.evalues[0, 0]) == pytest.approx(np.log(expected), abs=0.1)


def test_a_shared_bias_of_composition_lowers_lambda():
    even, biased = fit_alphabet(["ACGT" * 25, "AT" * 47 + "CG" * 3], "dna").codes.reshape(2, -1)
    scoring = scoring_for(fit_alphabet(["ACGT"], "dna").alphabet)
    assert scoring.rates(even, [even]) == pytest.approx(scoring.rate, rel=0.01)
    assert scoring.rates(biased, [biased]) < 0.6 * scoring.rate


def test_perfect_matches_come_first_and_the_rest_by_evalue():
    distances = np.array([0.2, 0.4, 0.0, 0.4, 0.5])
    log_evalues = np.array([-5.0, -9, -3, -9, -1])
    hits = Hits.best(np.array([10, 14, 12, 11, 13]), distances, log_evalues, top=4)
    assert hits.items.tolist() == [12, 11, 14, 10]
    assert hits.distances.tolist() == [0, 0.4, 0.4, 0.4]
