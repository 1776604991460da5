"""Opening the model file that a command takes."""

from pathlib import Path
from typing import Any

import ctxtree
from ctxtree.errors import InputError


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
    if not Path(name).is_file() or Path(name).suffix.lower() in (
        ".zip",
        ".xlsx",
        ".xlsm",
        ".docx",
        ".ods",
        ".odt",
    ):
        return False
    with open(name, "rb") as file:
        return file.read(4) == b"PK\x03\x04"
