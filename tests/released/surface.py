"""The public surface of the ctxtree that is installed, as JSON: names, arguments, attributes and flags.

Run it under a release to write that release's file: `python surface.py > surface-0.1.0.json`.
"""

import inspect
import json
import tempfile
from pathlib import Path
from unittest import mock

import typer

import ctxtree
from ctxtree import bounds, cli, report

X = ["ACGTACGTACGTAC", "ACGTACGAACGTAA", "GGGGCCCCGGGGCC", "GGGCCCCGGCGGCC", "ACGTACGTTCGT", "GGCGGCCCGGGG"]
LABELS = list("aabbab")


def signature(function):
    return [
        [name, parameter.kind.name, None if parameter.default is parameter.empty else repr(parameter.default)]
        for name, parameter in inspect.signature(function).parameters.items()
        if name != "self"
    ]


def members(value):
    """Each public attribute, with its signature if it is a method that ctxtree defines."""
    found = {}
    for name in dir(value):
        if not name.startswith("_") and hasattr(value, name):
            member = getattr(value, name)
            ours = inspect.ismethod(member) and member.__module__.startswith("ctxtree")
            found[name] = signature(member) if ours else None
    return found


def objects(folder):
    """One of each kind of object that a user gets hold of, fitted where that applies."""
    kernel = ctxtree.ContextTreeKernel(depth=1)
    models = ["CTW", "SmoothedTree", "FixedTree", "SelectedTree", "GibbsMixture", "ProgressiveMixture"]
    found = {name: getattr(ctxtree, name)(depth=1).fit(X) for name in models}
    classifier = ctxtree.SequenceClassifier(kernel=kernel).fit(X, LABELS)
    clustering = ctxtree.SequenceClustering(kernel=kernel).fit(X)
    evaluation = ctxtree.evaluate(classifier, X, LABELS)
    explanations, profiles = ctxtree.explain(classifier, X[:1]), ctxtree.rolling_profile(classifier, X[:1])
    clustering_report = report.ClusteringReport(clustering, X, bootstrap=0)
    return found | {
        "ContextTreeKernel": ctxtree.ContextTreeKernel(depth=1).fit(X),
        "TreeOverlapKernel": ctxtree.TreeOverlapKernel().fit(X),
        "KernelSum": (kernel + kernel).fit(X),
        "KernelProduct": (kernel * kernel).fit(X),
        "SequenceClassifier": classifier,
        "SequenceRegressor": ctxtree.SequenceRegressor(kernel=kernel).fit(X, range(len(X))),
        "SequenceClustering": clustering,
        "SequenceEmbedding": ctxtree.SequenceEmbedding(kernel=kernel).fit(X),
        "Dataset": ctxtree.Dataset(["a"], ["ACGT"]),
        "SequenceSet": ctxtree.SequenceSet(X),
        "DirichletMixture": ctxtree.DirichletMixture([1], [[1, 1]]),
        "Tree": found["CTW"].tree_,
        "alphabet_": classifier.alphabet_,
        "entropy_rate()": found["CTW"].entropy_rate(n_draws=2),
        "search()": ctxtree.search(X, X, kernel=kernel),
        "store_distances()": ctxtree.store_distances(X, Path(folder, "store.zarr"), kernel=kernel),
        "evaluate()": evaluation,
        "explain()": explanations[0],
        "explain().contexts": explanations[0].contexts[0],
        "rolling_profile()": profiles[0],
        "rolling_profile().segments": profiles[0].segments[0],
        "ClusteringReport": clustering_report,
        "ClusteringReport.contexts": clustering_report.contexts[0][0],
        "EvaluationReport": report.EvaluationReport(evaluation),
        "ExplanationReport": report.ExplanationReport(explanations),
        "ProfileReport": report.ProfileReport(profiles),
    }


def parsed(*words):
    """The program as Typer builds it for these words."""
    with mock.patch.object(typer.Typer, "__call__", autospec=True) as call:
        cli.main(words)
    return typer.main.get_command(call.call_args.args[0])


def command_line():
    def described(command):
        found, n_arguments = {}, 0
        for parameter in command.params:
            facts = {"default": repr(parameter.default), "required": parameter.required}
            if parameter.param_type_name == "argument":
                found[f"argument {(n_arguments := n_arguments + 1)}"] = facts | {"number": parameter.nargs}
            else:
                facts |= {"takes_value": not parameter.is_flag, "repeats": parameter.multiple}
                found |= dict.fromkeys([*parameter.opts, *parameter.secondary_opts], facts)
        return found

    commands = {name: described(parsed(name).commands[name]) for name in parsed().commands}
    return {"": described(parsed())} | commands


def surface():
    names = {}
    for prefix, module in ("", ctxtree), ("bounds.", bounds), ("report.", report):
        for name in module.__all__:
            value = getattr(module, name)
            if isinstance(value, type) and issubclass(value, Exception):
                names[prefix + name] = [base.__name__ for base in value.__mro__]
            else:
                # Only models make a Tree.
                names[prefix + name] = [] if name == "Tree" else signature(value)
    with tempfile.TemporaryDirectory() as folder:
        attributes = {name: members(value) for name, value in objects(folder).items()}
    return {"names": names, "attributes": attributes, "commands": command_line()}


if __name__ == "__main__":
    sections = (
        f"{json.dumps(part)}: {{\n" + ",\n".join(f"{json.dumps(k)}: {json.dumps(v)}" for k, v in rows.items())
        for part, rows in surface().items()
    )
    print("{" + "\n},\n".join(sections) + "\n}}")
