"""Opening the model file that a command takes."""

from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Any

import ctxtree
from ctxtree.data.alphabet import Special
from ctxtree.errors import InputError
from ctxtree.io.suffixes import format_by_suffix, suffix_of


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


def load_trained(path: Path | str, threads: int, or_model: bool = False) -> Any:
    """A classifier or a regressor."""
    classifier = ctxtree.load(path)
    if or_model and (hasattr(classifier, "depth_") or hasattr(classifier, "variables_")):
        return classifier
    if not hasattr(classifier, "recipe_"):
        raise InputError(
            f"{path} holds a {type(classifier).__name__}, not a trained classifier; make one with "
            "`ctxtree train`, or use a model with `ctxtree score`"
        )
    return classifier.set_params(n_jobs=threads)


def is_model_file(name: str) -> bool:
    """A model is a zip archive, and sequences never are. A pipe is not looked into, which would empty it."""
    is_document = format_by_suffix(name) in ("xlsx", "docx") or suffix_of(name) in (".zip", ".ods", ".odt")
    if is_document or not Path(name).is_file():
        return False
    with open(name, "rb") as file:
        return file.read(4) == b"PK\x03\x04"


def symbol_finder(symbols: Iterable[Any]) -> Callable[[str], Any]:
    """The shell gives names as strings, though a model made in Python may have numbers for symbols."""
    symbol_of = {str(symbol): symbol for symbol in symbols if not isinstance(symbol, Special)}
    return lambda name: symbol_of.get(name, name)
