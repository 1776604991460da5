"""The options that set up a model or a kernel. One that is not given keeps the library's default.

A command takes only the groups whose options have an effect in it:

    AlphabetOptions   --alphabet, --symbols
    CountingOptions   those, and --start, --end
    SymbolOptions     those, and --seed, --threads
    ModelOptions      CountingOptions, --seed, and the settings of the models
    KernelOptions     CountingOptions, --threads, and the settings of the kernel
    EitherOptions     all of them
"""

from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass, fields
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Option

import ctxtree
from ctxtree._support.checks import check_choice
from ctxtree._support.progress import log
from ctxtree.cli.help import RUNNING
from ctxtree.cli.options.files import Seed, Threads, text_option
from ctxtree.data.dataset import Dataset
from ctxtree.data.sequences import gather
from ctxtree.data.settling import resolve_name
from ctxtree.errors import InputError

if TYPE_CHECKING:
    from _typeshed import DataclassInstance

    from ctxtree.models.base import TreeModel

# Classes are named, and not imported, since a command needs one of them at most.
MODELS = {
    "smoothed": "SmoothedTree",
    "ctw": "CTW",
    "selected": "SelectedTree",
    "gibbs": "GibbsMixture",
    "progressive": "ProgressiveMixture",
    "fixed": "FixedTree",
}
_BY_CLASS_NAME = {class_name.lower(): name for name, class_name in MODELS.items()}
_ARGUMENT_OF = {"solver": "method"}  # --method is the classifier's

# Keyword arguments as the user typed them. The estimator that takes them says whether they will do.
Settings = dict[str, Any]
ModelMaker = Callable[..., "TreeModel"]

AlwaysSkipped = Annotated[
    bool, Option("--skip-short", help="Not needed: a record with no position to count never stops the run.")
]


@dataclass(frozen=True, kw_only=True)
class SeedOptions:
    """For a job that makes random choices."""

    heading = RUNNING

    seed: Seed = 0


@dataclass(frozen=True, kw_only=True)
class ThreadOptions:
    """For a job that can use several cores."""

    heading = RUNNING

    threads: Threads = -1


@dataclass(frozen=True, kw_only=True)
class AlphabetOptions:
    """How sequences are read as symbols."""

    heading = "Symbols"

    alphabet: Annotated[
        str,
        Option(metavar="NAME", help="auto, dna, protein, letters, bytes, chars, words, events or tokens."),
    ] = "auto"
    symbols: Annotated[
        str | None, text_option("LIST", "The alphabet spelled out, as in 01 or open,pay,close.")
    ] = None

    def alphabet_for(self, data: Dataset) -> str | list[str]:
        """The value of `alphabet=`. What "auto" stands for is said in a note."""
        if self.symbols is not None:
            if self.alphabet != "auto":
                raise InputError("give only one of --alphabet and --symbols")
            if "," in self.symbols:
                return [symbol.strip() for symbol in self.symbols.split(",")]
            return list(self.symbols)
        name = resolve_name(self.alphabet, gather(data).sequences, data.molecular)
        if self.alphabet == "auto":
            log.info("Alphabet: %s (change it with --alphabet)", name)
        return name


@dataclass(frozen=True, kw_only=True)
class CountingOptions(AlphabetOptions):
    """How sequences are read as symbols, and which positions are counted."""

    start: Annotated[
        str, Option(metavar="pad|skip", help="Count the first symbols too, or use them only as context.")
    ] = "pad"
    end: Annotated[
        bool | None,
        Option(
            "--end/--no-end", show_default=False, help="Model where sequences end. Default: in event logs."
        ),
    ] = None

    def reading(self, data: Dataset) -> Settings:
        """The arguments that every estimator has."""
        end = bool(data.end if self.end is None else self.end)
        return {"alphabet": self.alphabet_for(data), "start": self.start, "end": end}


@dataclass(frozen=True, kw_only=True)
class SymbolOptions(CountingOptions, SeedOptions, ThreadOptions):
    """All that is not a setting of the kernel or of a model."""


@dataclass(frozen=True, kw_only=True)
class _TreeOptions(CountingOptions):
    heading = "Kernel or model"

    depth: Annotated[str | None, text_option("N", "The longest context; for a model, also auto.")] = None
    epsilon: Annotated[
        float | None, text_option("P", "Kernel and ctw: the prior probability that a node branches.")
    ] = None
    prior: Annotated[
        str | None,
        text_option("X", "Kernel and ctw: a pseudocount, one for each symbol (1,2,2,1), or a .comp file."),
    ] = None

    def given(self, group: type["_TreeOptions"]) -> Settings:
        """The settings of a group that the user gave, by the names of their options."""
        not_settings = {field.name for field in fields(SymbolOptions)} | {"model"}
        settings = {}
        for field in fields(group):
            value = getattr(self, field.name)
            if value is not None and field.name not in not_settings:
                settings[field.name] = _parsed(field.name, value)
        return settings


@dataclass(frozen=True, kw_only=True)
class KernelOptions(_TreeOptions, ThreadOptions):
    """The settings of ContextTreeKernel."""

    heading = "Kernel only"

    sigma: Annotated[
        str | None, text_option("X", "The weight of a sequence's counts, or none for raw counts.")
    ] = None
    lags: Annotated[str | None, text_option("LIST", "How far back each context symbol is, as in 1,3,4.")] = (
        None
    )
    both_strands: Annotated[
        bool | None, Option("--both-strands", help="Count DNA and its reverse complement.")
    ] = None

    def build_kernel(self, data: Dataset) -> "ctxtree.ContextTreeKernel":
        """An unfitted kernel."""
        return ctxtree.ContextTreeKernel(
            **self.reading(data), n_jobs=self.threads, **self.given(KernelOptions)
        )


@dataclass(frozen=True, kw_only=True)
class ModelOptions(_TreeOptions, SeedOptions):
    """The choice of a model, and its settings."""

    heading = "Model only"

    model: Annotated[str | None, text_option("NAME", f"The model: {', '.join(MODELS)}.")] = None
    discount: Annotated[str | None, text_option("X", "smoothed: the discount of counts, or auto.")] = None
    estimator: Annotated[str | None, text_option("NAME", "adaptive, laplace, or a pseudocount.")] = None
    penalty: Annotated[str | None, text_option("X", "selected: the penalty on a tree's size, or theory.")] = (
        None
    )
    split: Annotated[
        str | None, text_option("X", "The share or number of positions that train, or theory.")
    ] = None
    counts: Annotated[str | None, text_option("NAME", "residual or pooled.")] = None
    beta: Annotated[str | None, text_option("X", "gibbs: the inverse temperature, or theory.")] = None
    tree_prior: Annotated[str | None, text_option("NAME", "universal or data.")] = None
    node_weight: Annotated[
        float | None, text_option("X", "gibbs, progressive: the prior weight of a node.")
    ] = None
    contexts: Annotated[str | None, text_option("LIST", "fixed: the tree's contexts, as in A,CA,GA.")] = None
    n_pairs: Annotated[int | None, text_option("N", "Fit on a random sample of N positions.")] = None
    solver: Annotated[
        str | None, text_option("NAME", "auto, exact, search (selected) or sample (mixtures).")
    ] = None
    n_chains: Annotated[int | None, text_option("N", "gibbs, progressive: chains, when sampling.")] = None

    def maker(self, default: ModelMaker | None = None) -> ModelMaker:
        """What makes the model: the class that --model names, or else `default`, or else SmoothedTree."""
        if self.model is None:
            return default or ctxtree.SmoothedTree
        name = self.model.lower()
        return _model_class(check_choice("--model", _BY_CLASS_NAME.get(name, name), MODELS))

    def build_model(self, data: Dataset, default: ModelMaker | None = None) -> "TreeModel":
        """An unfitted model. Settings that it lacks, or would ignore, are refused."""
        make = self.maker(default)
        default_model = make()
        defaults = default_model.get_params()
        arguments = {}
        for name, value in self.given(ModelOptions).items():
            argument = _ARGUMENT_OF.get(name, name)
            if argument not in defaults:
                refuse_given({name: True}, f"--model {_name_of(default_model)}")
            arguments[argument] = value
        self._refuse_needless_approximation(arguments.get("counts", defaults.get("counts")))
        return make(**self.reading(data), random_state=self.seed, **arguments)

    def _refuse_needless_approximation(self, counts: str | None) -> None:
        has_chains = self.n_chains is not None
        if counts == "pooled":
            refuse_given(
                {f"--solver {self.solver}": self.solver in ("search", "sample"), "--n-chains": has_chains},
                "pooled counts, which are always solved exactly; give --counts residual too",
            )
        if self.solver == "exact":
            refuse_given({"--n-chains": has_chains}, "--solver exact")


@dataclass(frozen=True, kw_only=True)
class EitherOptions(ModelOptions, KernelOptions, SymbolOptions):
    """The settings of a job that uses a kernel or a model."""

    def only_for(self, group: type[_TreeOptions], other: type[_TreeOptions]) -> list[str]:
        """The settings given that one group has and the other lacks."""
        in_other = self.given(other)
        names = [name for name in self.given(group) if name not in in_other]
        if group is ModelOptions and self.model:
            return ["model", *names]
        return names

    def kernel_or_model(
        self, data: Dataset, setting: str, what: str, default: ModelMaker | None = None
    ) -> Settings:
        """The argument `kernel=` or `model=`. Settings of the other are refused."""
        if setting == "model":
            refuse_given(dict.fromkeys(self.only_for(KernelOptions, ModelOptions), True), what)
            return {"model": self.build_model(data, default)}
        refuse_given(dict.fromkeys(self.only_for(ModelOptions, KernelOptions), True), what)
        return {"kernel": self.build_kernel(data)}


def changed_options(group: "DataclassInstance", *, but: Collection[str] = ()) -> dict[str, bool]:
    """For `refuse_given`: whether each option of a group differs from its default."""
    options = [field for field in fields(group) if field.name not in but]
    return {field.name: getattr(group, field.name) != field.default for field in options}


def refuse_given(given: Mapping[str, bool], what: str) -> None:
    """Refuse options that would have no effect on `what`. `given` says of each whether the user gave it.

    An option is named by its flag or by its parameter: "--half-life" or "half_life".
    """
    for name, was_given in given.items():
        if was_given:
            flag = name if name.startswith("-") else "--" + name.replace("_", "-")
            raise InputError(f"{flag} does not apply to {what}")


def typed(value: object) -> Any:
    """A number, None, or the word as it is. The estimator says whether that will do."""
    if not isinstance(value, str):
        return value
    for kind in (int, float):
        try:
            return kind(value)
        except ValueError:
            pass
    return None if value.lower() == "none" else value


def _model_class(name: str) -> type["TreeModel"]:
    model_class: type[TreeModel] = getattr(ctxtree, MODELS[name])
    return model_class


def _name_of(model: "TreeModel") -> str:
    return next(name for name in MODELS if isinstance(model, _model_class(name)))


def _parsed(name: str, value: object) -> object:
    if not isinstance(value, str):
        return value
    if name == "prior":
        return _prior(value)
    if name == "contexts":
        return value.split(",")
    if name == "lags":
        return [typed(lag) for lag in value.split(",")]
    return typed(value)


def _prior(text: str) -> "float | list[float] | ctxtree.DirichletMixture":
    try:
        numbers = [float(part) for part in text.split(",")]
    except ValueError:
        if not Path(text).exists():
            raise InputError(f"--prior must be a number, a list of them or a file, not {text!r}") from None
        return ctxtree.DirichletMixture.read(text)
    return numbers if len(numbers) > 1 else numbers[0]
