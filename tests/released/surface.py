"""The surface of the ctxtree that is installed: names, arguments, attributes, methods, commands and flags.

To record what a release promises, run this file under that release, with the folder of its source:

    python surface.py RELEASE_FOLDER > surface-0.2.0.json

The record holds only what the release shows its users: in the manual, in `help()`, or in a command's help.
"""

import inspect
import json
import re
import sys
import tempfile
from pathlib import Path
from unittest import mock

import typer

import ctxtree
from ctxtree import bounds, cli, report

X = ["ACGTACGTACGTAC", "ACGTACGAACGTAA", "GGGGCCCCGGGGCC", "GGGCCCCGGCGGCC", "ACGTACGTTCGT", "GGCGGCCCGGGG"]
LABELS = list("aabbab")
CASES = [["open", "pay", "close"], ["open", "close"]] * 100
TEXTS = [f"it was {'very ' * n}good, and {'so ' * (n % 3)}it is" for n in range(25)]
MODELS = ["CTW", "SmoothedTree", "FixedTree", "SelectedTree", "GibbsMixture", "ProgressiveMixture"]


def objects(folder):
    """One of each kind of object that a user gets hold of, fitted where that applies.

    An instance of a public class is under the class's name. Any other is under the way to get it.
    """
    return _models() | _kernels() | _comparisons(folder) | _classifiers() | _decisions()


def _models():
    found = {name: getattr(ctxtree, name)(depth=1).fit(X) for name in MODELS}
    sizes = [{"size": [len(case)] * len(case)} for case in CASES]
    log = ctxtree.Dataset([str(number) for number in range(len(CASES))], CASES, attributes=sizes)
    return found | {
        "Dataset": ctxtree.Dataset(["a"], ["ACGT"]),
        "SequenceSet": ctxtree.SequenceSet(X),
        "CovariateTree": ctxtree.CovariateTree().fit(log),
        "Tree": found["CTW"].tree_,
        "alphabet_": found["CTW"].alphabet_,
        "entropy_rate()": found["CTW"].entropy_rate(n_draws=2),
        "stream()": found["SmoothedTree"].stream(),
    }


def _kernels():
    kernel = ctxtree.ContextTreeKernel(depth=1)
    return {
        "ContextTreeKernel": ctxtree.ContextTreeKernel(depth=1).fit(X),
        "TreeOverlapKernel": ctxtree.TreeOverlapKernel().fit(X),
        "EntropyKernel": ctxtree.EntropyKernel().fit(X),
        "KernelSum": (kernel + kernel).fit(X),
        "KernelProduct": (kernel * kernel).fit(X),
        "DirichletMixture": ctxtree.DirichletMixture([1], [[1, 1]]),
        "ContextVectorizer": ctxtree.ContextVectorizer().fit(X),
    }


def _comparisons(folder):
    kernel = ctxtree.ContextTreeKernel(depth=1)
    clustering = ctxtree.SequenceClustering(kernel=kernel).fit(X)
    clustering_report = report.ClusteringReport(clustering, X, bootstrap=0)
    return {
        "SequenceClustering": clustering,
        "SequenceEmbedding": ctxtree.SequenceEmbedding(kernel=kernel).fit(X),
        "SequenceIndex": ctxtree.SequenceIndex().fit(X),
        "search()": ctxtree.search(X, X, kernel=kernel),
        "store_distances()": ctxtree.store_distances(X, Path(folder, "store.zarr"), kernel=kernel),
        "ClusteringReport": clustering_report,
        "ClusteringReport.contexts": clustering_report.contexts[0][0],
    }


def _classifiers():
    kernel = ctxtree.ContextTreeKernel(depth=1)
    classifier = ctxtree.SequenceClassifier(kernel=kernel).fit(X, LABELS)
    evaluation = ctxtree.evaluate(classifier, X, LABELS)
    explanations = ctxtree.explain(classifier, X[:1])
    profiles = ctxtree.rolling_profile(classifier, X[:1])
    return {
        "SequenceClassifier": classifier,
        "SequenceRegressor": ctxtree.SequenceRegressor(kernel=kernel).fit(X, range(len(X))),
        "evaluate()": evaluation,
        "explain()": explanations[0],
        "explain().contexts": explanations[0].contexts[0],
        "rolling_profile()": profiles[0],
        "rolling_profile().segments": profiles[0].segments[0],
        "EvaluationReport": report.EvaluationReport(evaluation),
        "ExplanationReport": report.ExplanationReport(explanations),
        "ProfileReport": report.ProfileReport(profiles),
    }


def _decisions():
    sites = ctxtree.SequenceClassifier(recipe="motifs").fit(["AATGACTCAGAA", "CCCCCCCCCCCC"], [1, 0])
    motifs = ctxtree.find_motifs(sites, top=1)
    effects = ctxtree.variant_effects(sites, ["TGACTCAG"])
    verdicts = ctxtree.verify(["upon the whole"], ["upon my soul"], TEXTS)
    detector = ctxtree.AnomalyDetector().fit(CASES)
    segmentation = ctxtree.segment("ab" * 100 + "aab" * 60, depth=1)
    return {
        "strongest_contexts()": ctxtree.strongest_contexts(sites)[1][0],
        "scan()": next(iter(ctxtree.scan(sites, X[:1]))),
        "find_motifs()": motifs[0],
        "variant_effects()": effects[0],
        "verify()": verdicts[0],
        "AnomalyDetector": detector,
        "findings()": detector.findings(CASES[:1])[0],
        "segment()": segmentation,
        "MotifReport": report.MotifReport(motifs),
        "SubstitutionReport": report.SubstitutionReport(effects),
        "VerificationReport": report.VerificationReport(verdicts),
        "SegmentationReport": report.SegmentationReport(segmentation),
    }


def public_names():
    modules = {"": ctxtree, "bounds.": bounds, "report.": report}
    return {
        prefix + name: getattr(module, name) for prefix, module in modules.items() for name in module.__all__
    }


def signature(function):
    """The name, kind and default of each argument. An argument that must be given has the default None."""
    return [
        [name, parameter.kind.name, None if parameter.default is parameter.empty else repr(parameter.default)]
        for name, parameter in inspect.signature(function).parameters.items()
        if name != "self"
    ]


def members(value):
    """Each public attribute, with its signature if it is a method."""
    found = {}
    for name in dir(value):
        if not name.startswith("_") and hasattr(value, name):
            member = getattr(value, name)
            found[name] = signature(member) if inspect.ismethod(member) else None
    return found


def parsed(*words):
    """The program as Typer builds it for these words."""
    with mock.patch.object(typer.Typer, "__call__", autospec=True) as call:
        cli.main(words)
    return typer.main.get_command(call.call_args.args[0])


def flags_of(command):
    found = {}
    arguments = [parameter for parameter in command.params if parameter.param_type_name == "argument"]
    for place, argument in enumerate(arguments, 1):
        found[f"argument {place}"] = {"required": argument.required, "number": argument.nargs}
    for option in command.params:
        if option not in arguments and not option.hidden:
            facts = {
                "default": _default_of(option),
                "required": option.required,
                "takes_value": not option.is_flag,
                "repeats": option.multiple,
            }
            found |= dict.fromkeys([*option.opts, *option.secondary_opts], facts)
    return found


def _default_of(option):
    """As help gives it. An option that must know whether it was given has its default only in words."""
    if option.default is not None:
        return None if option.is_flag else str(option.default)
    in_words = re.search(r"Default: (?!chosen)([\w.-]+)\.$", option.help or "")
    return in_words and in_words[1]


def surface(folder):
    """All that can be reached, and the objects that were looked at."""
    instances = objects(folder)
    names = public_names()
    errors = {name: value for name, value in names.items() if name.endswith("Error")}
    commands = {f"ctxtree {name}": parsed(name).commands[name] for name in parsed().commands}
    found = {
        "errors": {name: [base.__name__ for base in error.__mro__] for name, error in errors.items()},
        "names": {name: signature(value) for name, value in names.items() if name not in errors},
        "members": {name: members(value) for name, value in instances.items()},
        "commands": {name: flags_of(command) for name, command in ({"ctxtree": parsed()} | commands).items()},
    }
    return found, instances


def promises(release):
    """The part of the surface that the release shows its users. A command's help shows all its flags."""
    in_manual = _code_in_manual(release)
    with tempfile.TemporaryDirectory() as folder:
        found, instances = surface(folder)
        for owner, value in instances.items():
            found["members"][owner] = _shown_members(owner, value, found["members"][owner], in_manual)
    names = public_names()
    for name, arguments in found["names"].items():
        found["names"][name] = _shown_arguments(names[name], arguments)
    found["names"]["Tree"] = []  # only models make one
    return found


def _code_in_manual(release):
    """The words that the manual sets as code, but for those of shell commands."""
    pages = [release / "README.md", *(release / "docs").rglob("*.md")]
    text = "\n".join(page.read_text("utf-8") for page in pages if page.name != "development.md")
    programs = re.findall(r"```python\n(.*?)```", text, re.DOTALL)
    spans = re.findall(r"`([^`\n]+)`", re.sub(r"```.*?```", "", text, flags=re.DOTALL))
    code = [re.sub(r"#.*", "", program) for program in programs]
    code += [span for span in spans if not re.search(r"^ctxtree |(^| )--?[a-z]", span)]
    return set(re.findall(r"\w+", " ".join(code)))


def _listed_in(docstring):
    """The names that a docstring has an entry for, sets as code, or uses as attributes in its examples."""
    entries = re.findall(r"^ *(\w+(?:, \w+)*) : ", docstring, re.MULTILINE)
    spans = re.findall(r"`([^`]+)`", docstring)
    attributes = re.findall(r"\.(\w+)", " ".join(re.findall(r">>> .*", docstring)))
    return set(re.findall(r"\w+", " ".join(entries + spans + attributes)))


def _shown_arguments(function, arguments):
    """Those that the docstring lists. One that is passed by position also fixes the place of the next."""
    listed = _listed_in(inspect.getdoc(function) or "")
    return [argument for argument in arguments if argument[0] in listed or argument[1] != "KEYWORD_ONLY"]


def _shown_members(owner, value, found, in_manual):
    if owner == "alphabet_":  # its class is internal, and the manual shows only this of it
        return {"symbols": None}
    listed = _listed_in(inspect.getdoc(type(value)) or "")
    if isinstance(value, tuple):  # it is there to be unpacked
        listed |= set(value._fields)
    shown = {}
    for name, arguments in found.items():
        member = getattr(value, name)
        is_inherited = inspect.isroutine(member) and not (member.__module__ or "").startswith("ctxtree")
        if is_inherited:  # from scikit-learn, whose arguments are not ours to promise, or from a tuple
            if name in ("get_params", "set_params", "score", "fit_predict", "fit_transform"):
                shown[name] = None
        elif arguments is None:
            has_docstring = isinstance(getattr(type(value), name, None), property) and name.endswith("_")
            if name in listed or name in in_manual or has_docstring:
                shown[name] = None
        else:
            docstring = inspect.getdoc(member) or ""
            is_documented = "\n---" in docstring or name in listed or name in in_manual
            if is_documented and "serves ctxtree itself" not in docstring:
                shown[name] = _shown_arguments(member, arguments)
    return shown


def as_text(found):
    """JSON with a line for each name, object or command."""
    sections = []
    for part, rows in found.items():
        lines = [f"{json.dumps(name)}: {json.dumps(facts)}" for name, facts in rows.items()]
        sections.append(f"{json.dumps(part)}: {{\n" + ",\n".join(lines) + "\n}")
    return "{" + ",\n".join(sections) + "}"


if __name__ == "__main__":
    print(as_text(promises(Path(sys.argv[1]))))
