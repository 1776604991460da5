"""A predictor's answers as columns."""

import numpy as np
import pytest

from ctxtree import SequenceClassifier, save
from ctxtree.scoring import columns
from ctxtree.scoring.weighted import WeightedSum
from ctxtree.storage.model_file import load_fit


@pytest.mark.parametrize("top", [None, 2])
def test_rejection_scores_once(tmp_path, monkeypatch, top):
    random = np.random.default_rng(0)
    X = ["".join(random.choice([*letters], 60)) for letters in ["AACGT", "ACGGT"] * 20]
    save(SequenceClassifier(method="generative", n_jobs=1).fit(X, ["a", "g"] * 20), tmp_path / "model")
    predictor = load_fit(tmp_path / "model")
    table = columns.of_classes(predictor, top, log_odds=False)
    expected = table.columns_of(X)
    typicality = predictor.typicality(X).repeat(top or 1)
    labels = table.header.index("label")
    expected[labels] = np.where(typicality < 0.3, None, expected[labels]).tolist()

    calls = []
    score = WeightedSum.scores_of_each
    monkeypatch.setattr(WeightedSum, "scores_of_each", lambda *given: calls.append(1) or score(*given))
    assert columns.with_rejection(table, predictor, 0.3).columns_of(X) == [*expected, typicality.tolist()]
    assert len(calls) == 1


def test_an_item_that_was_left_out_has_one_blank_row():
    table = columns.Table(["rank"], None, rows_an_item=2)
    found = columns.with_ids(table, [*"abc"], [[1, 2, 3, 4]], np.array([0, 2]))
    assert found == [[*"aabcc"], [1, 2, None, 3, 4]]
    assert columns.with_ids(table, [*"ab"], None, np.empty(0, int)) == [[*"ab"], [None, None]]
