"""Every change of the format of model files. Each step rewrites the JSON of one version as the next."""

from collections.abc import Callable
from typing import TypeAlias

from ctxtree._support.state import expect
from ctxtree.storage.values import Json

# A stored object: its "class", and an estimator's "settings", or a "state", or both.
Stored: TypeAlias = dict[str, Json]

FORMAT_VERSION = 5
_PREDICTORS = {"SequenceClassifier": "ClassPredictor", "SequenceRegressor": "ValuePredictor"}


def migrated(content: Json, version: int) -> Json:
    for step in (_from_version_1, _from_version_2, _from_version_3, _from_version_4)[version - 1 :]:
        content = _with_each_object(content, step)
    return content


def _with_each_object(content: Json, change: Callable[[Stored], Stored]) -> Json:
    """The innermost objects are changed first."""
    match content:
        case {"object": dict(stored)}:
            return {"object": change(_with_each_member(stored, change))}
        case dict():
            return {key: _with_each_object(member, change) for key, member in content.items()}
        case list():
            return [_with_each_object(member, change) for member in content]
    return content


def _with_each_member(stored: Stored, change: Callable[[Stored], Stored]) -> Stored:
    return stored | {
        part: {key: _with_each_object(member, change) for key, member in stored[part].items()}
        for part in ("settings", "state")
        if part in stored
    }


def _from_version_1(stored: Stored) -> Stored:
    """Version 2 only added to the state of some classes."""
    if "state" not in stored:
        return stored
    state = stored["state"]
    added: Stored = {}
    match stored["class"]:
        case "SequenceClassifier":
            added = {"both_strands": _reads_both_strands(state["scorer"]["object"]), "held_out": None}
        case "SequenceRegressor":
            added = {"both_strands": _reads_both_strands(state["scorer"]["object"])}
        case "ContextTreeKernel" | "TreeOverlapKernel" | "KernelSum" | "KernelProduct":
            added = {"ids": None}
    return stored | {"state": added | state}


def _reads_both_strands(stored: Stored) -> bool:
    match stored:
        case {"state": {"kernel": {"object": kernel}}}:
            return _reads_both_strands(kernel)
        case {"settings": {"kernels": {"tuple": parts}}} | {"settings": {"kernels": parts}}:
            return all(_reads_both_strands(part["object"]) for part in parts)
        case {"settings": {"both_strands": True}}:
            return True
    return False


def _from_version_2(stored: Stored) -> Stored:
    """Version 3 keeps what a fit left apart from the estimators, so that it loads without them."""
    if "state" not in stored:
        return stored
    state = dict(stored["state"])
    match stored["class"]:
        case "SequenceClassifier" | "SequenceRegressor" as name:
            scores = {key: state.pop(key) for key in ("cv_score", "cv_results")}
            state = scores | {"predictor": {"object": {"class": _PREDICTORS[name], "state": state}}}
        case "KernelMachine":
            state["kernel"] = _with_each_object(state["kernel"], _as_definition)
        case "ClassModels":
            state["models"] = [_as_fitted_model(model) for model in state["models"]]
        case "SequenceClustering":  # one that kept no members could leave both out
            state = {"members": None, "placing_metric": state["metric"]} | state
        case "Typicality":
            state["nonconformity"] = state.pop("oddities")
    return stored | {"state": state}


def _as_definition(stored: Stored) -> Stored:
    if "settings" not in stored:  # a part of a kernel, such as its prior
        return stored
    return {"class": f"{stored['class']}Definition", "state": stored["settings"]}


def _as_fitted_model(model: Json) -> Json:
    expect("object" in model, "its models are of a class that is not ctxtree's")
    stored = model["object"]
    return {"object": {"class": f"Fitted{stored['class']}", "state": stored["settings"] | stored["state"]}}


def _from_version_3(stored: Stored) -> Stored:
    """In version 4 a Predictor adds up the scores of several recipes."""
    if stored["class"] not in _PREDICTORS.values():
        return stored
    state = dict(stored["state"])
    state["scorer"] = _as_weighted_sum(state["scorer"], state.pop("recipe"))
    return stored | {"state": state}


def _as_weighted_sum(scorer: Json, recipe: str) -> Json:
    """With one member, of weight 1."""
    state = {
        "members": [{"tuple": [recipe, scorer, 1, False]}],
        "lengths": [1],
        "weights": [[1]],
        "judges": [0],
    }
    return {"object": {"class": "WeightedSum", "state": state}}


def _from_version_4(stored: Stored) -> Stored:
    """In version 5 an index loads without its estimator, and several classes have more state."""
    if "state" not in stored:
        return stored
    state = stored["state"]
    match stored["class"]:
        case "SequenceIndex":
            state = {"searcher": {"object": {"class": "Searcher", "state": state}}}
        case "SequenceClustering":
            state = {"representatives": None, "method": _linkage_before_version_5(stored)} | state
        case "Sketch":
            state = {"bases": None} | state
        case "AnomalyDetector":
            state = state | {"sustained": None}
        case "CovariateTree":
            state = _as_uncorrected_mixture(state)
    return stored | {"state": state}


def _as_uncorrected_mixture(tree: Stored) -> Stored:
    """A CovariateTree had one model of the events alone, no small trees, and carried no value forward."""
    state = dict(tree)
    state["plain_models"] = [state.pop("plain")]
    return state | {
        "shares": [2 / 3, 1 / 3],
        "corrections": None,
        "correcting": [],
        "worth": [],
        "carried": False,
    }


def _linkage_before_version_5(clustering: Stored) -> Json:
    settings = clustering["settings"]
    if settings["linkage"] != "auto":
        return settings["linkage"]
    if settings["threshold"] is not None:
        return "single"
    return "average" if clustering["state"]["placing_metric"] == "divergence" else "ward"
