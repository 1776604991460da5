"""Opening the model file that a command takes."""

from collections.abc import Callable, Hashable, Iterable
from pathlib import Path
from typing import TYPE_CHECKING, TypeVar, overload

import ctxtree
from ctxtree._support.types import FilePath
from ctxtree.data.alphabet import Special
from ctxtree.errors import InputError
from ctxtree.io.suffixes import format_by_suffix, suffix_of
from ctxtree.storage.model_file import load_fit, starts_as_a_model_file

if TYPE_CHECKING:  # each command imports only the classes that it needs
    from ctxtree import CovariateTree, SequenceClassifier, SequenceRegressor
    from ctxtree.models.base import TreeModel
    from ctxtree.scoring.predictor import Predictor

A = TypeVar("A")
B = TypeVar("B")


@overload
def load_model(path: Path) -> "TreeModel": ...
@overload
def load_model(path: Path, also: type[A], /) -> "TreeModel | A": ...
@overload
def load_model(path: Path, also: type[A], other: type[B], /) -> "TreeModel | A | B": ...
def load_model(path: Path, *also: type) -> object:
    """A fitted model of sequences, or an object of one of the other classes."""
    from ctxtree.models.base import TreeModel, is_fitted
    from ctxtree.models.smoothed.stream import Stream
    from ctxtree.scoring.predictor import Predictor

    found = load_fit(path)
    if isinstance(found, also) or (isinstance(found, TreeModel) and is_fitted(found)):
        return found
    if isinstance(found, Predictor):
        raise InputError(
            f"{path} holds a classifier or a regressor, not a fitted model: make one with `ctxtree fit`; "
            "a classifier is for `ctxtree predict`"
        )
    kind = type(found).__name__
    if isinstance(found, ctxtree.CovariateTree | Stream):
        raise InputError(f"{path} holds a {kind}, which this command cannot use; see `ctxtree next`")
    raise InputError(f"{path} holds a {kind}, not a fitted model: make one with `ctxtree fit`")


def load_predictor(path: FilePath, threads: int) -> "Predictor":
    """What the fit of a classifier or a regressor left."""
    from ctxtree.scoring.predictor import Predictor

    found = load_fit(path)
    if not isinstance(found, Predictor):
        raise _not_a_classifier(path, found)
    return found.with_threads(threads)


def load_for_evaluation(
    path: FilePath, threads: int
) -> "SequenceClassifier | SequenceRegressor | TreeModel | CovariateTree":
    from ctxtree.models.base import TreeModel, is_fitted
    from ctxtree.supervised.base import Supervised

    found = ctxtree.load(path)
    if not isinstance(found, Supervised | TreeModel | ctxtree.CovariateTree) or not is_fitted(found):
        raise _not_a_classifier(path, found)
    if isinstance(found, Supervised):
        found.set_params(n_jobs=threads)
    return found


def _not_a_classifier(path: FilePath, found: object) -> InputError:
    return InputError(
        f"{path} holds a {type(found).__name__}, not a trained classifier; make one with "
        "`ctxtree train`, or use a model with `ctxtree score`"
    )


def is_model_file(name: str) -> bool:
    """A model is a zip archive, and sequences never are. A pipe is not looked into, which would empty it."""
    is_document = format_by_suffix(name) in ("xlsx", "docx") or suffix_of(name) in (".zip", ".ods", ".odt")
    return not is_document and Path(name).is_file() and starts_as_a_model_file(name)


def symbol_finder(symbols: Iterable[Hashable]) -> Callable[[str], Hashable]:
    """The shell gives names as strings, though a model made in Python may have numbers for symbols."""
    symbol_of = {str(symbol): symbol for symbol in symbols if not isinstance(symbol, Special)}
    return lambda name: symbol_of.get(name, name)
