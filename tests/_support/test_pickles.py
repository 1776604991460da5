import copy
import datetime
import pickle
import pickletools

import numpy as np
import pytest
from mutations import ESTIMATORS, Y, answers, examples_for

import ctxtree


def modules_in(content):
    words = (argument for _, argument, _ in pickletools.genops(content) if isinstance(argument, str))
    return {word for word in words if word.startswith("ctxtree")}


@pytest.mark.parametrize("name", ESTIMATORS)
def test_a_pickle_answers_alike_and_names_no_internal_module(name):
    estimator = ESTIMATORS[name]()
    assert pickle.loads(pickle.dumps(estimator)).get_params().keys() == estimator.get_params().keys()
    content = pickle.dumps(estimator.fit(examples_for(estimator), Y))
    assert modules_in(content) == {"ctxtree"}
    np.testing.assert_equal(answers(pickle.loads(content)), answers(estimator))


def test_a_pickle_keeps_what_a_model_file_cannot():
    days = [datetime.date(2020, 1, day) for day in (1, 2, 3)]
    model = ctxtree.SmoothedTree(depth=1, random_state=np.random.default_rng(0)).fit([days * 3])
    model.note = "mine"
    again = pickle.loads(pickle.dumps(model))
    assert (again.alphabet_, again.note) == (model.alphabet_, "mine")
    assert again.score([days]) == model.score([days])


def test_ids_and_the_form_of_output_survive():
    data = ctxtree.Dataset(["a", "b"], ["ACGTACGT", "GGGGCCCC"])
    kernel = ctxtree.ContextTreeKernel().set_output(transform="pandas").fit(data)
    assert list(copy.deepcopy(kernel).transform(data).columns) == ["a", "b"]


def test_a_subclass_keeps_its_class():
    class Mine(ctxtree.SmoothedTree):
        pass

    assert type(copy.deepcopy(Mine(depth=1).fit(["abab"]))) is Mine
