"""Opening the model file that a command takes."""

from collections.abc import Callable, Hashable, Iterable
from pathlib import Path
from typing import TYPE_CHECKING, Any

import ctxtree
from ctxtree._support.types import FilePath
from ctxtree.data.alphabet import Special
from ctxtree.errors import InputError
from ctxtree.io.suffixes import format_by_suffix, suffix_of
from ctxtree.storage.model_file import load_fit, starts_as_a_model_file

if TYPE_CHECKING:
    from ctxtree.scoring.predictor import Predictor


def load_model(path: Path, *also: str) -> Any:
    """A fitted model of sequences, or an object of one of the classes named."""
    from ctxtree.models.base import TreeModel

    model = ctxtree.load(path)
    if type(model).__name__ in also:
        return model
    if type(model).__name__ in ("CovariateTree", "Stream"):
        raise InputError(
            f"{path} holds a {type(model).__name__}, which this command cannot use; see `ctxtree next`"
        )
    if not isinstance(model, TreeModel) or not hasattr(model, "alphabet_"):
        other = "; a classifier is for `ctxtree predict`" if hasattr(model, "recipe_") else ""
        raise InputError(
            f"{path} holds a {type(model).__name__}, not a fitted model: make one with `ctxtree fit`{other}"
        )
    return model


def load_predictor(path: FilePath, threads: int) -> "Predictor":
    """What the fit of a classifier or a regressor left."""
    from ctxtree.scoring.predictor import Predictor

    found = load_fit(path)
    if not isinstance(found, Predictor):
        raise _not_a_classifier(path, found)
    return found.with_threads(threads)


def load_trained(path: Path | str, threads: int, or_model: bool = False) -> Any:
    """A classifier or a regressor."""
    classifier = ctxtree.load(path)
    if or_model and (hasattr(classifier, "depth_") or hasattr(classifier, "variables_")):
        return classifier
    if not hasattr(classifier, "recipe_"):
        raise _not_a_classifier(path, classifier)
    return classifier.set_params(n_jobs=threads)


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
