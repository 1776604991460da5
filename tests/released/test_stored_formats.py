"""Files written by earlier releases must open and answer as they did. Never regenerate them."""

import importlib
import json
import pkgutil
import re
import zipfile
from pathlib import Path

import numpy as np
import pytest

import ctxtree
from ctxtree._support.state import STORED_NAMES
from ctxtree.storage import classes
from ctxtree.storage.model_file import FORMAT_VERSION

FORMATS = Path(__file__).parents[1] / "formats"


def test_every_format_version_has_files():
    assert all(any(FORMATS.glob(f"version{version}/*.zip")) for version in range(1, FORMAT_VERSION + 1))


@pytest.mark.parametrize(
    "path", sorted(FORMATS.glob("*/*.zip")), ids=lambda path: f"{path.parent.name}-{path.stem}"
)
def test_a_stored_model_answers_as_it_did(path):
    expected = json.loads(path.with_name("answers.json").read_text())[path.stem]
    estimator = ctxtree.load(path)
    for name, answer in expected["answers"].items():
        found = getattr(estimator, name)
        found = found(expected["X"]) if callable(found) else found
        found = found.toarray() if hasattr(found, "toarray") else found
        if name == "search":  # every hit that it gave stands, and a better search may add weak ones
            is_added = np.isnan(answer)
            assert (found.evalues[is_added] > 1).all()
            found = np.where(is_added, np.nan, found.values)
        assert found == (
            answer if isinstance(answer, str) else pytest.approx(np.array(answer), abs=1e-7, nan_ok=True)
        )
    if "lineages" in expected:
        names, confidences = estimator.predict_lineage(expected["X"])
        assert list(names) == expected["lineages"][0]
        assert confidences == pytest.approx(expected["lineages"][1], nan_ok=True)


def stored_classes():
    """The module of each, by its stored name."""
    for module in pkgutil.walk_packages(ctxtree.__path__, "ctxtree."):
        if module.name != "ctxtree.__main__":
            importlib.import_module(module.name)
    return {
        name: kind.__module__ for kind, name in STORED_NAMES.items() if kind.__module__.startswith("ctxtree.")
    }


def test_every_class_that_can_be_stored_is_in_a_file_of_the_newest_format():
    newest = FORMATS.glob(f"version{FORMAT_VERSION}/*.zip")
    descriptions = [zipfile.Path(path, "model.json").read_text() for path in newest]
    stored = set(re.findall(r'"class": ?"(\w+)"', "".join(descriptions)))
    assert stored_classes().keys() - stored == {"Special"}  # which has a key of its own, and no "class"


def test_the_table_of_stored_classes_names_each_one_s_module():
    assert stored_classes() == {name: f"ctxtree.{module}" for name, module in classes._MODULES.items()}
