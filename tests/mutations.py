"""Fitted estimators of every kind, seeded ways to damage their files, and what may happen on loading one.

Run as a script, it tries many more mutations than the tests do. With NUMBA_BOUNDSCHECK=1 and an empty
NUMBA_CACHE_DIR, a stray index in compiled code then shows as an IndexError.
"""

import copy
import io
import json
import logging
import sys
import tempfile
import warnings
import zipfile
from collections import Counter
from pathlib import Path

import numpy as np
from sklearn.exceptions import NotFittedError

import ctxtree
from ctxtree import InputError, ModelFileError
from ctxtree.storage.model_file import _digest

_rng = np.random.default_rng(0)
X = ["".join(_rng.choice(list("ACGT"), 40, p=p)) for p in ([0.4, 0.4, 0.1, 0.1], [0.1, 0.1, 0.4, 0.4]) * 6]
Y = [0, 1] * 6


def _mixture():
    return ctxtree.DirichletMixture([0.5, 0.5], [[1, 1, 1, 1], [2, 1, 1, 2]])


def _kernel(depth):
    return ctxtree.ContextTreeKernel(depth=depth)


ESTIMATORS = {
    "fixed": lambda: ctxtree.FixedTree(depth=2),
    "selected": lambda: ctxtree.SelectedTree(depth=2, alphabet="chars"),
    "gibbs": lambda: ctxtree.GibbsMixture(depth=2),
    "progressive": lambda: ctxtree.ProgressiveMixture(depth=2),
    "ctw": lambda: ctxtree.CTW(depth=2),
    "smoothed": lambda: ctxtree.SmoothedTree(depth=2, end=True),
    "kernel": lambda: ctxtree.ContextTreeKernel(depth=2, prior=_mixture(), n_jobs=1),
    "combined": lambda: (_kernel(2) + ctxtree.TreeOverlapKernel(depth=1)) * _kernel(1),
    "embedding": lambda: ctxtree.SequenceEmbedding(kernel=_kernel(2), n_components=3, n_landmarks=6),
    "clustering": lambda: ctxtree.SequenceClustering(n_clusters=2),
    "svm": lambda: ctxtree.SequenceClassifier(method="svm", kernel=_kernel(2), C=1),
    "nearest": lambda: ctxtree.SequenceClassifier(recipe="nearest"),
    "index": lambda: ctxtree.SequenceIndex(),
    "text_index": lambda: ctxtree.SequenceIndex(alphabet="chars"),
    "entropy": lambda: ctxtree.EntropyKernel(),
    "genomes": lambda: ctxtree.SequenceClustering(n_clusters=2, metric="divergence"),
    "anomalies": lambda: ctxtree.AnomalyDetector(false_alarm=0.1, depth=1),
    "linear": lambda: ctxtree.SequenceClassifier(recipe="composition"),
    "bayes": lambda: ctxtree.SequenceClassifier(recipe="relatives"),
    "genome": lambda: ctxtree.SequenceClassifier(recipe="matches+chains"),
    "chains": lambda: ctxtree.SequenceClassifier(recipe="characters+chains", alphabet="letters"),
    "homologues": lambda: ctxtree.SequenceClassifier(recipe="homologues", alphabet="protein"),
    "words": lambda: ctxtree.SequenceClassifier(recipe="topics", alphabet="letters"),
    "gaussian": lambda: ctxtree.SequenceRegressor(recipe="interactions"),
    "strands": lambda: ctxtree.SequenceClassifier(model=ctxtree.CTW(depth=1), both_strands=True),
    "vectorizer": lambda: ctxtree.ContextVectorizer(depth=1, normalize=True),
    "regressor": lambda: ctxtree.SequenceRegressor(kernel=_kernel(2)),
    "generative": lambda: ctxtree.SequenceClassifier(
        method="generative", model=ctxtree.SmoothedTree(depth=2)
    ),
}
_ODD_VALUES = [None, True, -1, 0, 1, 2, 7, 65, 2**40, 0.5, -0.5, 1e300, "", "auto", [], [0], {"float": "nan"}]


def examples_for(estimator):
    """A model of proteins refuses DNA."""
    return (
        [text.replace("T", "W") for text in X] if estimator.get_params().get("alphabet") == "protein" else X
    )


def answers(estimator):
    """What each of its methods gives on its examples."""
    X = examples_for(estimator)
    methods = ("predict_proba", "score_samples", "transform", "decision_function", "typicality")
    results = [getattr(estimator, name)(X) for name in methods if hasattr(estimator, name)]
    results = [own.toarray() if hasattr(own, "toarray") else own for own in results]
    if hasattr(estimator, "classes_"):
        results.append(np.array([list(estimator.classes_).index(label) for label in estimator.predict(X)]))
    elif hasattr(estimator, "predict") and not hasattr(estimator, "sample"):
        results.append(estimator.predict(X))
    if hasattr(estimator, "search"):
        results.append(estimator.search(X, top=1).indices)
    if hasattr(estimator, "sample"):
        results.append(np.array([len(estimator.sample(5, random_state=0)), len(estimator.tree_.contexts)]))
    return results + [
        getattr(estimator, name) for name in ("labels_", "linkage_") if hasattr(estimator, name)
    ]


def unpacked(content):
    with zipfile.ZipFile(io.BytesIO(content)) as archive:
        manifest = json.loads(archive.read("model.json"))
        return manifest, [np.load(io.BytesIO(archive.read(f"{n}.npy"))) for n in range(manifest["n_arrays"])]


def packed(manifest, arrays):
    """A file whose checksums are all correct."""
    content = io.BytesIO()
    with zipfile.ZipFile(content, "w") as archive:
        archive.writestr(
            "model.json", json.dumps(manifest | {"sha256": _digest(manifest["estimator"], arrays)})
        )
        for number, array in enumerate(arrays):
            with archive.open(f"{number}.npy", "w") as member:
                np.save(member, array)
    return content.getvalue()


def with_damaged_bytes(content, rng):
    at, size = int(rng.integers(len(content))), int(rng.integers(1, 9))
    name, middle = [
        ("flip", bytes([content[at] ^ 1 << size - 1]) + content[at + 1 : at + size]),
        ("overwrite", rng.bytes(size)),
        ("delete", b""),
        ("insert", rng.bytes(size) + content[at : at + size]),
    ][rng.integers(4)]
    return content[:at] + middle + content[at + size :], f"{name} at byte {at}"


def with_damaged_content(content, rng):
    manifest, arrays = unpacked(content)
    places = list(_places(manifest["estimator"], ""))
    holders = [place for place in places if place[2].endswith("/array")]
    if holders and rng.random() < 0.5:
        parent, key, path = holders[rng.integers(len(holders))]
        arrays[parent[key]], change = _damaged_array(arrays[parent[key]], rng)
    else:
        parent, key, path = places[rng.integers(len(places))]
        if (draw := rng.random()) < 0.15:
            del parent[key]
            change = "deleted"
        else:
            other, other_key, _ = places[rng.integers(len(places))]
            value = other[other_key] if draw < 0.35 else _ODD_VALUES[rng.integers(len(_ODD_VALUES))]
            parent[key] = copy.deepcopy(value)
            change = f"set to {value!r:.60}"
    return packed(manifest, arrays), f"{path} {change}"


def _places(value, path):
    members = (
        value.items() if isinstance(value, dict) else enumerate(value) if isinstance(value, list) else ()
    )
    for key, member in members:
        yield value, key, f"{path}/{key}"
        yield from _places(member, f"{path}/{key}")


def _damaged_array(array, rng):
    if array.size and array.dtype.kind in "iuf" and rng.random() < 0.6:
        values = [-3, -1, 0, 1, 4, 5, 6, 100, 2**31 - 1] + [np.nan, np.inf, 1e308] * (array.dtype.kind == "f")
        value, changed = values[rng.integers(len(values))], array.copy()
        changed.flat[rng.integers(array.size)] = np.array(value).astype(array.dtype)
        return changed, f"has a cell of {value}"
    rows = np.atleast_1d(array)
    changes = {
        "is empty": rows[:0],
        "lacks a row": rows[:-1],
        "lacks a column": rows[..., :-1],
        "is doubled": np.concatenate([rows, rows]),
        "is reversed": rows[::-1],
        "is transposed": rows.T,
        "is flat": rows.ravel(),
        "has another axis": rows[None],
        "is zero": np.zeros_like(rows),
        "is text": rows.astype(str),
    }
    name = list(changes)[rng.integers(len(changes))]
    return changes[name], name


def outcome(path):
    """The answers of the file's estimator, or None if it is refused cleanly. Any other error is a fault."""
    with warnings.catch_warnings(action="ignore"):
        try:
            estimator = ctxtree.load(path)
        except ModelFileError as error:
            if "index is out of bounds" in str(error):  # Numba's words
                raise
            return None
        try:
            results = answers(estimator)
        except (InputError, NotFittedError):
            return None
    assert not any(np.isnan(np.asarray(result, float)).any() for result in results), "it answers NaN"
    return results


def faults(name, folder, n_trials):
    """Each mutation of this estimator's file that is neither refused nor harmless, and why."""
    path = Path(folder, "model")
    estimator = ESTIMATORS[name]()
    estimator.fit(examples_for(estimator), Y)
    ctxtree.save(estimator, path)
    content, expected = path.read_bytes(), answers(estimator)
    np.testing.assert_equal(outcome(path), expected)
    for mutate in (with_damaged_bytes, with_damaged_content):
        for seed in range(n_trials):
            damaged, change = mutate(content, np.random.default_rng(seed))
            path.write_bytes(damaged)
            try:
                results = outcome(path)
                if mutate is with_damaged_bytes and results is not None:
                    np.testing.assert_equal(results, expected)
            except Exception as error:
                yield f"{change}: {error!r:.120}"


if __name__ == "__main__":
    logging.disable()
    n_trials = int(sys.argv[1])
    for name in sys.argv[2:] or ESTIMATORS:
        with tempfile.TemporaryDirectory() as folder:
            found = Counter(faults(name, folder, n_trials))
        print(f"{name}: {found.total()} faults in {2 * n_trials} mutations", *found, sep="\n  ", flush=True)
