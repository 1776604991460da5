import pickle

import numpy as np
import pytest

from ctxtree.data.settling import fit_alphabet
from ctxtree.distances import tfidf
from ctxtree.distances.centring import centre, centre_new
from ctxtree.distances.metric import Reading
from ctxtree.tiles.blocks import Blocks
from ctxtree.tiles.runner import matrix, matrix_of_blocks

METRIC = tfidf.TfidfMetric()


def read(texts):
    items = fit_alphabet(texts, "chars")
    return METRIC.read(Reading(), items, items.alphabet, 1)


@pytest.mark.parametrize("n_texts", [1, 3, 30])
@pytest.mark.parametrize("references", [12, 29, 2000])
def test_the_measure_gives_the_whole_matrix(dialect, monkeypatch, n_texts, references):
    monkeypatch.setattr(tfidf, "_MOST_REFERENCES", references)
    texts = [dialect(at % 3, 200, at) for at in range(n_texts)]
    items = read([*texts, texts[0].upper(), "§"])
    whole = METRIC.whole_matrix(Reading(), items, 1)
    measure = pickle.loads(pickle.dumps(METRIC.fitted_measure(Reading(), [items], 1)))
    tiled = matrix_of_blocks(measure, Blocks.of(items, 7), None, 1)
    assert tiled**2 == pytest.approx(whole**2, abs=1e-5)
    assert tiled[0, n_texts] == 0
    assert (tiled == tiled.T).all()
    parts = [items.slice(0, 2), items.slice(2, len(items))]
    across = matrix(METRIC.fitted_measure(Reading(), parts, 1), *parts, 1)
    assert across**2 == pytest.approx(whole[:2, 2:] ** 2, abs=1e-5)


@pytest.mark.parametrize("n_texts", [3, 20])
def test_it_is_the_centred_distance_of_root_cosines(dialect, n_texts):
    texts = [dialect(at % 3, 400, at) for at in range(n_texts + 2)]
    items = read(texts)
    known = items.slice(0, n_texts)
    vectors, rows = tfidf._fitted(known, 1)
    roots = np.sqrt((rows @ rows.T).toarray().astype(float))
    assert METRIC.whole_matrix(Reading(), known, 1) ** 2 == pytest.approx(centre(roots) ** 2, abs=1e-5)
    new = tfidf.unit_rows(vectors.matrix(items.slice(n_texts, len(items))))
    expected = centre_new(roots, 2 * np.sqrt((new @ rows.T).toarray()), np.ones(2))
    assert METRIC.to_new(Reading(), known, texts[n_texts:], 0, 1) == pytest.approx(expected, abs=1e-4)
