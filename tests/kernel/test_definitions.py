import dataclasses
import inspect
import subprocess
import sys

import numpy as np
import pytest

from ctxtree import ContextTreeKernel, EntropyKernel, TreeOverlapKernel
from ctxtree._support.state import STORED_NAMES
from ctxtree.errors import InputError, InputTypeError
from ctxtree.features.parts import Part
from ctxtree.kernel.combinations import KernelProduct, KernelSum
from ctxtree.kernel.definition import KernelDefinition
from ctxtree.kernel.faces import definition_of, kernel_of
from ctxtree.kernel.gaussian import CellGaussian
from ctxtree.kernel.gram import Gram
from ctxtree.storage.values import flatten, rebuild
from ctxtree.tiles.runner import matrix

X = ["ACGTACGTAC", "ACGTACGAAC", "GGGGCCCCGG", "GGGCCCCGGC"]
KERNELS = [
    ContextTreeKernel(lags=[1, 3], sigma=None, epsilon=0.5, prior=[1, 2, 3, 4], region=(1, None), n_jobs=1),
    TreeOverlapKernel(depth=2, prior=1, groups=["AG", "CT"], start="pad", alphabet="dna"),
    EntropyKernel(scale=2, both_strands=True, end=True),
    CellGaussian([Part(((1,),)), Part(((2,),), values="roots")], 0.5),
    KernelSum((EntropyKernel(), TreeOverlapKernel() ** 2), weights=[1, 3], n_jobs=2),
    KernelProduct([EntropyKernel(), TreeOverlapKernel()]),
]
each_kernel = pytest.mark.parametrize("kernel", KERNELS, ids=lambda kernel: type(kernel).__name__)


def settings_of(value):
    """In a form that `==` can compare, however deeply kernels are nested."""
    if isinstance(value, list | tuple):
        return type(value)(map(settings_of, value))
    if isinstance(value, tuple(map(type, KERNELS))):
        return type(value), {name: settings_of(setting) for name, setting in value.get_params(False).items()}
    return value


@each_kernel
def test_a_definition_gives_back_its_estimator(kernel):
    again = kernel_of(definition_of(kernel))
    assert again is not kernel
    assert settings_of(again) == settings_of(kernel)


@each_kernel
def test_a_definition_has_its_estimators_name_settings_and_defaults(kernel):
    definition = definition_of(kernel)
    assert STORED_NAMES[type(definition)] == STORED_NAMES[type(kernel)] + "Definition"
    ours, theirs = (inspect.signature(type(each)).parameters.values() for each in (definition, kernel))
    assert {each.name: each.default for each in ours} == {each.name: each.default for each in theirs}


@each_kernel
def test_a_stored_machine_holds_a_definition_and_scores_alike(kernel):
    items, _ = kernel.encode(X)
    gram = Gram(kernel, items, np.random.default_rng(0), 1)
    duals = np.arange(8.0).reshape(4, 2)
    arrays = []
    machine = rebuild(flatten(gram.scorer(duals, np.zeros(2)), arrays), arrays)
    assert isinstance(machine.kernel, KernelDefinition)
    assert machine.scores(items, 1) == pytest.approx(gram.matrix @ duals, abs=1e-6)
    assert matrix(machine.kernel.measure(items.alphabet, "cosine"), items) == pytest.approx(kernel(X))


def test_no_change_to_an_estimator_reaches_a_definition():
    kernel = ContextTreeKernel(lags=[1, 3])
    definition = definition_of(kernel)
    kernel.lags.append(4)
    kernel_of(definition).lags.append(5)
    assert definition.lags == [1, 3]
    with pytest.raises(dataclasses.FrozenInstanceError):
        definition.depth = 1


@pytest.mark.parametrize(
    ("number", "damage", "error"),
    [
        (0, {"epsilon": 2}, InputError),
        (0, {"sigma": 0}, InputError),
        (0, {"colour": 2}, TypeError),
        (1, {"prior": -1}, InputError),
        (2, {"scale": "1"}, InputError),
        (3, {"parts": [1]}, InputTypeError),
        (3, {"gamma": -1}, InputError),
        (4, {"weights": [1]}, InputError),
        (4, {"kernels": [EntropyKernel()] * 2}, InputTypeError),
        (5, {"powers": [1, 0.5]}, InputError),
    ],
)
def test_damaged_settings_are_refused(number, damage, error):
    definition = definition_of(KERNELS[number])
    with pytest.raises(error):
        type(definition)._from_state(definition._state() | damage)


def test_machines_and_definitions_need_no_scikit_learn():
    script = """
import importlib, pkgutil, sys
import ctxtree.kernel.definitions as definitions, ctxtree.kernel.machine
for module in pkgutil.iter_modules(definitions.__path__):
    importlib.import_module(f"{definitions.__name__}.{module.name}")
assert "ctxtree.kernel.definitions.weighting" in sys.modules
assert not {"sklearn", "pandas"} & set(sys.modules)
"""
    subprocess.run([sys.executable, "-c", script], check=True)
