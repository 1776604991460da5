import numpy as np
import pytest
from scipy import sparse
from scipy.cluster.hierarchy import is_monotonic, is_valid_linkage
from sklearn.metrics import adjusted_rand_score
from sklearn.preprocessing import normalize

from ctxtree import SequenceClustering
from ctxtree.cluster import approximate, topics
from ctxtree.cluster.cuts import cut
from ctxtree.cluster.linkage import linkage_of
from ctxtree.cluster.spherical import Texts

LETTERS = list("abcdefghijklmnopqrstuvwxyz")
WORDS = ["".join(word) for word in np.random.default_rng(0).choice(LETTERS, (1000, 4))]
IDEOGRAPHS = [chr(0x4E00 + at) for at in range(1000)]


def on_subjects(count, n_subjects=4, share=0.4, words=WORDS, space=" ", length=25):
    """Each subject has a hundred words, which make a share of its texts. So two texts share few of them."""
    random = np.random.default_rng(1)
    subjects = np.arange(count) % n_subjects
    own = 100 * subjects[:, None] + random.integers(100, size=(count, length))
    drawn = np.where(random.random(own.shape) < share, own, random.integers(len(words), size=own.shape))
    return [space.join(words[at] for at in row) for row in drawn], subjects


def fitted(X, n_clusters=None, **arguments):
    return SequenceClustering(n_clusters=n_clusters, metric="tfidf", n_jobs=1).fit(X, **arguments)


@pytest.mark.parametrize("script", [{}, {"words": IDEOGRAPHS, "space": ""}])
def test_moves_mend_the_cut(script):
    X, subjects = on_subjects(300, **script)
    clustering = fitted(X, 4)
    plain = cut(linkage_of(clustering.distances_, "ward")[0], 4)
    assert adjusted_rand_score(subjects, plain) < 0.8
    assert adjusted_rand_score(subjects, clustering.labels_) > 0.9
    assert is_monotonic(clustering.linkage_)
    assert np.array_equal(cut(clustering.linkage_, 4), clustering.labels_)


def test_the_number_is_that_of_the_subjects():
    X, subjects = on_subjects(300, share=0.5)
    # Pairs of texts on one story are tighter than any subject.
    X = [*X, *(text[:70] + " " + X[at - 4][70:] for at, text in enumerate(X))]
    assert adjusted_rand_score(np.tile(subjects, 2), fitted(X).labels_) > 0.9


def test_texts_on_no_subject_are_one_cluster():
    assert fitted(on_subjects(150, share=0)[0]).n_clusters_ == 1


def test_distinct_groups_keep_their_different_sizes():
    X, subjects = on_subjects(800, share=1, length=40)
    rows = np.flatnonzero((subjects == 0) | (np.arange(800) < 12))
    assert adjusted_rand_score(subjects[rows], fitted([X[row] for row in rows], 4).labels_) == 1


def test_weights_are_as_copies():
    X = on_subjects(60)[0]
    weights = np.arange(60) % 3 + 1
    repeated = fitted(np.repeat(X, weights).tolist(), 4).labels_
    assert np.array_equal(fitted(X, 4, sample_weight=weights).labels_.repeat(weights), repeated)


@pytest.mark.parametrize("most_exact", [100, 1000])
@pytest.mark.parametrize("n_clusters", [4, None])
def test_more_texts_than_the_sample(monkeypatch, most_exact, n_clusters):
    monkeypatch.setattr(approximate, "MOST_EXACT", most_exact)
    monkeypatch.setattr(topics, "_SAMPLE", 200)
    monkeypatch.setattr(topics, "_MOST_CELLS", 3000)
    X, subjects = on_subjects(600, share=0.6)
    clustering = fitted([*X, X[5]], n_clusters)
    assert (clustering.distances_ is None) == (most_exact == 100)
    assert is_valid_linkage(clustering.linkage_, throw=True)
    assert adjusted_rand_score([*subjects, subjects[5]], clustering.labels_) > 0.95


@pytest.mark.parametrize("most_exact", [0, 1000])
@pytest.mark.parametrize(
    "X", [["one text"], ["the same"] * 12, IDEOGRAPHS[:12], ["a b", "a c", *IDEOGRAPHS[:12]], ["a", "b"] * 6]
)
def test_odd_collections(monkeypatch, X, most_exact):
    monkeypatch.setattr(approximate, "MOST_EXACT", most_exact)
    assert len(fitted(X).labels_) == len(X)
    for number in {1, min(3, len(X)), len(X)}:
        assert len(set(fitted(X, number).labels_)) == number


def test_no_single_move_adds_to_the_cohesion():
    random = np.random.default_rng(0)
    points = normalize(random.random((30, 12)) ** 6)
    weights = random.integers(1, 4, 30).astype(float)

    def cohesion(labels):
        return sum(np.linalg.norm(weights[labels == each] @ points[labels == each]) for each in range(3))

    found = Texts.of_vectors(sparse.csr_array(points), weights).settled(np.arange(30) % 3)
    assert found.cohesion == pytest.approx(cohesion(found.labels))
    for row, cluster in np.ndindex(30, 3):
        assert cohesion(np.where(np.arange(30) == row, cluster, found.labels)) < found.cohesion + 1e-4
