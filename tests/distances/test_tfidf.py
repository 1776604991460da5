import pickle

import numpy as np
import pytest

from ctxtree.data.settling import fit_alphabet
from ctxtree.distances import centred_tiles, tfidf
from ctxtree.distances.metric import Reading
from ctxtree.tiles.runner import matrix

METRIC = tfidf.TfidfMetric()


def read(texts):
    items = fit_alphabet(texts, "chars")
    return METRIC.read(Reading(), items, items.alphabet, 1)


@pytest.mark.parametrize("n_texts", [1, 3, 30])
def test_the_measure_gives_the_whole_matrix(dialect, monkeypatch, n_texts):
    monkeypatch.setattr("ctxtree.tiles.blocks.USUAL_SYMBOLS", 1500)  # several blocks
    texts = [dialect(at % 3, 200, at) for at in range(n_texts)]
    items = read([*texts, texts[0].upper(), "§"])
    whole = METRIC.whole_matrix(Reading(), items, 1)
    measure = pickle.loads(pickle.dumps(METRIC.fitted_measure(Reading(), [items], 1)))
    tiled = matrix(measure, items, None, 1)
    assert tiled**2 == pytest.approx(whole**2, abs=1e-5)
    assert tiled[0, n_texts] == 0
    parts = [items.slice(0, 2), items.slice(2, len(items))]
    across = matrix(METRIC.fitted_measure(Reading(), parts, 1), *parts, 1)
    assert across**2 == pytest.approx(whole[:2, 2:] ** 2, abs=1e-5)


def test_many_texts_keep_their_order_of_nearness(dialect, monkeypatch):
    monkeypatch.setattr(centred_tiles, "MOST_CENTRED_EXACTLY", 10)
    items = read([dialect(at % 3, 200, at) for at in range(40)])
    tiled = matrix(METRIC.fitted_measure(Reading(), [items], 1), items, None, 1)
    pairs = np.triu_indices(len(items), 1)
    assert np.corrcoef(tiled[pairs] ** 2, METRIC.whole_matrix(Reading(), items, 1)[pairs] ** 2)[0, 1] > 0.999


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("WHERE IS MY CARD?", True),
        ("今年的雨水比去年多", True),
        ("きょうはあめがふっています", True),
        ("วันนี้ฝนตกหนักมากที่กรุงเทพมหานคร", True),
        ("Mary Ann Evans", False),
        ("王小明", False),
        ("12 - 34 - 56 - 78", False),
        ("", False),
    ],
)
def test_phrases_are_told_from_names(text, expected):
    assert tfidf.are_phrases(fit_alphabet([text, text, "a b"], "chars")) == expected
