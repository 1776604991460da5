"""`help()` on every public name passes numpydoc's checks. pytest runs the examples themselves."""

import inspect
import re

import pytest
from numpydoc.validate import validate
from released.surface import objects

import ctxtree

MODULES = {"ctxtree": ctxtree, "ctxtree.bounds": ctxtree.bounds, "ctxtree.report": ctxtree.report}
NAMES = {
    f"{path}.{name}": getattr(module, name) for path, module in MODULES.items() for name in module.__all__
}
MEMBERS = {
    f"{path}.{name}": member
    for path, kind in NAMES.items()
    if isinstance(kind, type)
    for name, member in inspect.getmembers(kind)
    if not name.startswith("_")
    and (getattr(getattr(member, "fget", member), "__module__", None) or "").startswith("ctxtree")
}
# A summary starts on the first line, and needs no longer text or "See Also" after it. A description may start
# with a quoted value.
OUR_STYLE = {"GL01", "ES01", "SA01", "PR08"}


def faults(path, allowed=()):
    return [fault for fault in validate(path)["errors"] if fault[0] not in {*OUR_STYLE, *allowed}]


@pytest.mark.parametrize("path", NAMES)
def test_classes_and_functions(path):
    # Only models make a Tree, so its arguments are not for users.
    assert not faults(path, ["PR01"] * (path == "ctxtree.Tree"))


def test_methods_and_properties():
    found = {path: faults(path, ["EX01"]) for path, member in MEMBERS.items() if callable(member)}
    assert len(found) > 100
    assert not {path: own for path, own in found.items() if own}
    assert not [path for path, member in MEMBERS.items() if not member.__doc__]


def test_fitted_attributes_are_listed(tmp_path):
    for name, value in objects(tmp_path).items():
        fitted = [attribute for attribute in dir(value) if re.fullmatch(r"[a-z]\w*_", attribute)]
        assert not [attribute for attribute in fitted if f"{attribute} : " not in value.__doc__], name
