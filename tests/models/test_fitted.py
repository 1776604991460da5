"""What a fit leaves scores as its estimator does, is stored alone, and needs no scikit-learn."""

import json
import pickle
import subprocess
import sys
import zipfile
from pathlib import Path

import numpy as np
import pytest
from sklearn.exceptions import NotFittedError

import ctxtree
from ctxtree import CTW, FixedTree, GibbsMixture, InputError, ProgressiveMixture, SelectedTree, SmoothedTree
from ctxtree._support.state import STORED_NAMES
from ctxtree.data.settling import fit_alphabet
from ctxtree.models.base import fitted_model_of, is_fitted
from ctxtree.models.fitted import FittedSingleTree
from ctxtree.models.model_set import scores_together
from ctxtree.models.per_class import fit_class_models
from ctxtree.scoring.class_models import ClassModels
from ctxtree.storage.values import flatten, rebuild

X = ["abracadabra", "cadabra", "abba", "barbara"]
KINDS = [SmoothedTree, CTW, FixedTree, SelectedTree, GibbsMixture, ProgressiveMixture]
every_kind = pytest.mark.parametrize("kind", KINDS)

SCORE_WITHOUT_SKLEARN = """
import pickle, sys
import ctxtree.models.ctw.fitted
import ctxtree.models.incomplete.fitted_mixture
import ctxtree.models.incomplete.fitted_tree
import ctxtree.models.smoothed.fitted
import ctxtree.scoring.class_models
from ctxtree.storage.values import rebuild

stored, arrays, X = pickle.load(sys.stdin.buffer)
scores = [scorer.scores(scorer.alphabet.encode(X), 1) for scorer in rebuild(stored, arrays)]
pickle.dump((scores, list(sys.modules)), sys.stdout.buffer)
"""


def class_models(kind):
    return ClassModels.of(fit_class_models(fit_alphabet(X), np.array([0, 0, 1, 1]), kind(depth=2), 1))


def test_class_models_are_read_and_score_without_scikit_learn_or_fitting_code():
    scorers = [class_models(kind) for kind in KINDS]
    arrays = []
    given = pickle.dumps((flatten(scorers, arrays), arrays, X))
    command = [sys.executable, "-c", SCORE_WITHOUT_SKLEARN]
    scores, modules = pickle.loads(subprocess.check_output(command, input=given))
    np.testing.assert_equal(scores, [scorer.scores(scorer.alphabet.encode(X), 1) for scorer in scorers])
    fitting = ["base", "smoothed.discounts", "incomplete.selection", "incomplete.mixing"]
    assert not {"sklearn", "pandas", *(f"ctxtree.models.{name}" for name in fitting)} & set(modules)


@every_kind
def test_a_fitted_model_is_stored_alone_and_scores_as_its_estimator(kind):
    estimator = kind(depth=2, start="pad", end=True).fit(X)
    arrays = []
    fitted = rebuild(flatten(fitted_model_of(estimator), arrays), arrays)
    assert STORED_NAMES[type(fitted)] == "Fitted" + STORED_NAMES[kind]
    assert (fitted.alphabet, fitted.depth, fitted.start) == (estimator.alphabet_, 2, "pad")
    np.testing.assert_equal(fitted.score_items(fitted.alphabet.encode(X))[0], estimator.score_samples(X))
    assert scores_together(estimator) == isinstance(fitted, FittedSingleTree)


@pytest.mark.parametrize("name", ["smoothed", "ctw", "fixed", "selected", "gibbs", "residual", "progressive"])
def test_a_released_estimators_settings_and_state_make_its_fitted_model(name):
    path = Path(__file__).parents[1] / "formats" / "version1" / f"{name}.zip"
    with zipfile.ZipFile(path) as archive:
        manifest = json.loads(archive.read("model.json"))
        arrays = [np.load(archive.open(f"{number}.npy")) for number in range(manifest["n_arrays"])]
    stored = manifest["estimator"]["object"]
    estimator = ctxtree.load(path)
    merged = {"class": "Fitted" + stored["class"], "state": stored["settings"] | stored["state"]}
    fitted = rebuild({"object": merged}, arrays)
    texts = json.loads(path.with_name("answers.json").read_text())[name]["X"]
    np.testing.assert_equal(
        fitted.score_items(fitted.alphabet.encode(texts))[0], estimator.score_samples(texts)
    )


@every_kind
@pytest.mark.parametrize("damage", [{"alphabet": "abc"}, {"depth": 0}, {"depth": 65}, {"start": "late"}])
def test_a_damaged_fitted_model_is_refused(kind, damage):
    fitted = fitted_model_of(kind(depth=2).fit(["abac" * 50]))
    with pytest.raises(InputError):
        type(fitted)._from_state(fitted._state() | damage)


def test_class_models_of_different_kinds_are_refused():
    models = [class_models(kind).models[0] for kind in (CTW, FixedTree)]
    with pytest.raises(InputError, match="do not belong together"):
        ClassModels._from_state({"models": models})


@pytest.mark.parametrize("kind", [SmoothedTree, CTW])
def test_learning_more_leaves_an_earlier_fitted_model_alone(kind):
    estimator = kind(depth=2).fit(X)
    fitted = fitted_model_of(estimator)
    before = estimator.score_samples(X)
    estimator.partial_fit(["zebra crab"])
    np.testing.assert_equal(fitted.score_items(fitted.alphabet.encode(X))[0], before)
    assert (estimator.score_samples(X) != before).all()


@every_kind
def test_there_is_no_fitted_model_before_a_fit(kind):
    estimator = kind(depth=1)
    assert not is_fitted(estimator)
    with pytest.raises(NotFittedError):
        fitted_model_of(estimator)
    assert is_fitted(estimator.fit(X))
