"""A program written against a release keeps working: its surface may grow, but never shrink or change."""

import json
from pathlib import Path

import pytest
from released.surface import surface

RELEASES = sorted(Path(__file__).parent.glob("surface-*.json"))


@pytest.fixture(scope="module")
def now():
    return json.loads(json.dumps(surface()))


@pytest.fixture(params=RELEASES, ids=lambda path: path.stem)
def then(request):
    return json.loads(request.param.read_text())


def accepts_the_same_calls(old, new):
    def positional(signature):
        return [parameter for parameter in signature if parameter[1] != "KEYWORD_ONLY"]

    kept = all(parameter in new for parameter in old)
    in_place = positional(new)[: len(positional(old))] == positional(old)
    return kept and in_place and all(parameter[2] is not None for parameter in new if parameter not in old)


@pytest.mark.parametrize(
    "new",
    [
        [["b", "POSITIONAL_OR_KEYWORD", "1"]],
        [["a", "POSITIONAL_OR_KEYWORD", "2"]],
        [["a", "KEYWORD_ONLY", "1"]],
        [["b", "POSITIONAL_OR_KEYWORD", "1"], ["a", "POSITIONAL_OR_KEYWORD", "1"]],
        [["a", "POSITIONAL_OR_KEYWORD", "1"], ["b", "KEYWORD_ONLY", None]],
    ],
)
def test_a_break_is_noticed(new):
    assert not accepts_the_same_calls([["a", "POSITIONAL_OR_KEYWORD", "1"]], new)


def test_names_and_their_arguments(then, now):
    for name, old in then["names"].items():
        new = now["names"][name]
        assert set(old) <= set(new) if name.endswith("Error") else accepts_the_same_calls(old, new), name


def test_attributes_and_methods(then, now):
    for owner, members in then["attributes"].items():
        assert members.keys() <= now["attributes"][owner].keys(), owner
        for name, old in members.items():
            assert old is None or accepts_the_same_calls(old, now["attributes"][owner][name]), (owner, name)


def test_commands_and_flags(then, now):
    for command, old in then["commands"].items():
        new = now["commands"][command]
        for flag in old.keys() & new.keys():  # what was required may become optional
            new[flag]["required"] |= old[flag]["required"]
        assert {flag: new.get(flag) for flag in old} == old, command
        assert not any(new[flag]["required"] for flag in new.keys() - old.keys()), command
