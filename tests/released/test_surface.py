"""A program that follows a release's docs keeps working, but for the breaks that CHANGELOG.md lists."""

import json
import re
from pathlib import Path

import pytest
from released.surface import surface

RELEASES = sorted(Path(__file__).parent.glob("surface-*.json"))
CHANGELOG = Path(__file__).parents[2] / "CHANGELOG.md"

FOR_LABELS = ["--labels", "--label-field", "--label-pattern", "--file-labels", "--groups", "--weights"]
# What is gone or has changed: the names, arguments, members or flags of each function, class or command.
# One entry of CHANGELOG.md must set both the owner and the name as code.
_FOR_LABELS = ["--file-labels", "--groups", "--label-field", "--label-pattern", "--labels", "--weights"]
BREAKS = {
    "CTW": ["end"],
    "ContextTreeKernel": ["end"],
    "ContextVectorizer": ["end"],
    "EntropyKernel": ["end"],
    "FixedTree": ["end"],
    "GibbsMixture": ["end"],
    "ProgressiveMixture": ["end"],
    "SelectedTree": ["end"],
    "SequenceClassifier": ["end"],
    "SequenceClustering": ["end"],
    "SequenceIndex": ["end"],
    "SequenceRegressor": ["end"],
    "SmoothedTree": ["end"],
    "TreeOverlapKernel": ["end"],
    "ctxtree anomalies": [
        "--file-labels",
        "--label-field",
        "--label-pattern",
        "--labels",
        "--start",
        "--weights",
    ],
    "ctxtree explain": _FOR_LABELS,
    "ctxtree fit": ["--threads"],
    "ctxtree index": ["--seed", "--start"],
    "ctxtree matrix": [*_FOR_LABELS, "--metric"],
    "ctxtree next": _FOR_LABELS,
    "ctxtree predict": _FOR_LABELS,
    "ctxtree scan": _FOR_LABELS,
    "ctxtree score": _FOR_LABELS,
    "ctxtree segment": [*_FOR_LABELS, "--end", "--max-changes", "--no-end", "--seed", "--start"],
    "ctxtree verify": _FOR_LABELS,
    "ctxtree search": ["--metric"],
    "segment": ["max_changes"],
    "pairwise_distances": ["metric"],
    "search": ["metric"],
    "store_distances": ["metric"],
}


def changed_arguments(old, new):
    """The arguments that are gone, moved, have another default, or must now be given."""

    def place(name, arguments):
        by_position = [argument[0] for argument in arguments if argument[1] != "KEYWORD_ONLY"]
        return by_position.index(name) if name in by_position else None

    old_defaults = {name: default for name, _, default in old}
    new_defaults = {name: default for name, _, default in new}
    changed = []
    for name, default in old_defaults.items():
        is_gone = name not in new_defaults
        has_moved = place(name, old) not in (None, place(name, new))
        if is_gone or has_moved or default not in (None, new_defaults[name]):
            changed.append(name)
    for name, kind, default in new:
        if name not in old_defaults and default is None and not kind.startswith("VAR_"):
            changed.append(name)
    return changed


def changed_flags(old, new):
    """What was required may become optional, and what had no stated default may get one."""
    changed = [flag for flag, facts in new.items() if flag not in old and facts["required"]]
    for flag, facts in old.items():
        promised = dict(facts)
        if facts["required"]:
            del promised["required"]
        if facts.get("default") is None:
            promised.pop("default", None)
        if flag not in new or not promised.items() <= new[flag].items():
            changed.append(flag)
    return changed


def breaks_between(then, now):
    """Each owner and name that was promised then, and is missing or different now."""
    for name, bases in then["errors"].items():
        if not set(bases) <= set(now["errors"].get(name, ())):
            yield "ctxtree", name
    for name, arguments in then["names"].items():
        if name not in now["names"]:
            yield "ctxtree", name
        elif name != "Tree":  # only models make one
            yield from ((name, changed) for changed in changed_arguments(arguments, now["names"][name]))
    for owner, old_members in then["members"].items():
        members = now["members"].get(owner, {})
        for name, arguments in old_members.items():
            if name not in members or (arguments is not None and members[name] is None):
                yield owner, name
            elif arguments is not None:
                method = f"{owner}.{name}"
                yield from ((method, changed) for changed in changed_arguments(arguments, members[name]))
    for command, flags in then["commands"].items():
        if command not in now["commands"]:
            yield "ctxtree", command.removeprefix("ctxtree ")
        else:
            yield from ((command, changed) for changed in changed_flags(flags, now["commands"][command]))


def is_mentioned(owner, name, changelog):
    """Whether one paragraph, item or row sets both as code. The owner's last word will do."""
    wanted = set(re.findall(r"[\w-]+", name))
    if owner != "ctxtree":
        wanted.add(re.findall(r"\w+", owner)[-1])
    for entry in re.split(r"\n\n|\n(?= *- |\|)", changelog):
        code = " ".join(re.findall(r"`([^`]+)`", entry))
        if wanted <= set(re.findall(r"[\w-]+", code)):
            return True
    return False


def by_owner(pairs):
    grouped = {}
    for owner, name in sorted(pairs):
        grouped.setdefault(owner, []).append(name)
    return grouped


def as_source(pairs):
    return "\n".join(f'    "{owner}": {json.dumps(names)},' for owner, names in by_owner(pairs).items())


LISTED = {(owner, name) for owner, names in BREAKS.items() for name in names}


@pytest.fixture(scope="module")
def broken(tmp_path_factory):
    assert RELEASES
    now, _ = surface(tmp_path_factory.mktemp("surface"))
    return {pair for path in RELEASES for pair in breaks_between(json.loads(path.read_text()), now)}


def test_nothing_is_broken_but_what_is_listed(broken):
    if broken - LISTED:
        pytest.fail(
            "What a release showed its users is gone or has changed. Restore it, or say so in CHANGELOG.md "
            f"and add these to BREAKS in {Path(__file__).name}:\n{as_source(broken - LISTED)}",
            pytrace=False,
        )


def test_what_is_listed_is_broken(broken):
    if LISTED - broken:
        pytest.fail(f"These work as before. Take them out of BREAKS:\n{as_source(LISTED - broken)}", False)


def test_the_changelog_mentions_every_break():
    changelog = CHANGELOG.read_text("utf-8")
    missing = by_owner(pair for pair in LISTED if not is_mentioned(*pair, changelog))
    if missing:
        lines = [f"- `{owner}`: `{'`, `'.join(names)}`" for owner, names in missing.items()]
        pytest.fail("Add these to CHANGELOG.md, each with its upgrade step:\n" + "\n".join(lines), False)


@pytest.mark.parametrize(
    "new",
    [
        [["b", "POSITIONAL_OR_KEYWORD", "1"]],
        [["a", "POSITIONAL_OR_KEYWORD", "2"]],
        [["a", "POSITIONAL_OR_KEYWORD", None]],
        [["a", "KEYWORD_ONLY", "1"]],
        [["b", "POSITIONAL_OR_KEYWORD", "1"], ["a", "POSITIONAL_OR_KEYWORD", "1"]],
        [["a", "POSITIONAL_OR_KEYWORD", "1"], ["b", "KEYWORD_ONLY", None]],
    ],
)
def test_a_changed_argument_is_noticed(new):
    assert changed_arguments([["a", "POSITIONAL_OR_KEYWORD", "1"]], new)


def test_a_changed_flag_is_noticed():
    top = {"default": "3", "required": False, "takes_value": True}
    assert changed_flags({"--top": top}, {"--top": top, "--new": top}) == []
    assert changed_flags({"--top": top}, {}) == ["--top"]
    assert changed_flags({}, {"--new": top | {"required": True}}) == ["--new"]
    for change in {"default": "4"}, {"required": True}, {"takes_value": False}:
        assert changed_flags({"--top": top}, {"--top": top | change}) == ["--top"]


def test_whatever_is_missing_is_noticed():
    then = {
        "errors": {"InputError": ["ValueError"]},
        "names": {"read": []},
        "members": {"CTW": {"depth_": None, "fit": []}},
        "commands": {"ctxtree fit": {}},
    }
    assert by_owner(breaks_between(then, then)) == {}
    assert by_owner(breaks_between(then, {part: {} for part in then})) == {
        "CTW": ["depth_", "fit"],
        "ctxtree": ["InputError", "fit", "read"],
    }


def test_a_mention_names_the_owner_and_the_name_together():
    changelog = "- `fit` and\n  `segment` have no `--threads`.\n- `ctxtree score` has no `--label-field`."
    assert is_mentioned("ctxtree fit", "--threads", changelog)
    assert is_mentioned("ctxtree segment", "--threads", changelog)
    assert not is_mentioned("ctxtree score", "--threads", changelog)
    assert not is_mentioned("ctxtree score", "--label", changelog)
