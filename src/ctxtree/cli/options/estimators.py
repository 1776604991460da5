"""The options that set up a model or a kernel. One that is not given keeps the library's default."""

from collections.abc import Mapping
from dataclasses import dataclass, fields
from pathlib import Path
from typing import Annotated, Any

from typer import Option

import ctxtree
from ctxtree._support.checks import check_choice
from ctxtree._support.progress import log
from ctxtree.cli.options.files import Seed, Threads, text_option
from ctxtree.data.sequences import gather
from ctxtree.data.settling import resolve_name
from ctxtree.errors import InputError

MODELS = {
    "smoothed": "SmoothedTree",
    "ctw": "CTW",
    "selected": "SelectedTree",
    "gibbs": "GibbsMixture",
    "progressive": "ProgressiveMixture",
    "fixed": "FixedTree",
}
_NAME_OF = {kind.lower(): name for name, kind in MODELS.items()}
_RENAMED = {"solver": "method"}  # --method is the classifier's


@dataclass(frozen=True, kw_only=True)
class SymbolOptions:
    """How sequences are read as symbols, and what every computation needs."""

    heading = "Symbols"

    alphabet: Annotated[
        str, Option(metavar="NAME", help="auto, dna, protein, letters, bytes, chars, words or tokens.")
    ] = "auto"
    symbols: Annotated[
        str | None, text_option("LIST", "The alphabet spelled out, as in 01 or open,pay,close.")
    ] = None
    start: Annotated[
        str, Option(metavar="pad|skip", help="Count the first symbols too, or use them only as context.")
    ] = "pad"
    end: Annotated[
        bool | None,
        Option(
            "--end/--no-end", show_default=False, help="Model where sequences end. Default: in event logs."
        ),
    ] = None
    seed: Seed = 0
    threads: Threads = -1

    def alphabet_for(self, data: Any) -> Any:
        """The value of `alphabet=` for a Dataset. What "auto" stands for is said in a note."""

        if self.symbols is not None:
            if self.alphabet != "auto":
                raise InputError("give only one of --alphabet and --symbols")
            return [s.strip() for s in self.symbols.split(",")] if "," in self.symbols else list(self.symbols)
        name = resolve_name(self.alphabet, gather(data).sequences, data.molecular)
        if self.alphabet == "auto":
            log.info("Alphabet: %s (change it with --alphabet)", name)
        return name

    def reading(self, data: Any) -> dict[str, Any]:
        """The arguments that every estimator has."""
        end = bool(data.end if self.end is None else self.end)
        return {"alphabet": self.alphabet_for(data), "start": self.start, "end": end}


@dataclass(frozen=True, kw_only=True)
class _TreeOptions(SymbolOptions):
    heading = "Kernel or model"

    depth: Annotated[str | None, text_option("N", "The longest context; for a model, also auto.")] = None
    epsilon: Annotated[
        float | None, text_option("P", "Kernel and ctw: the prior probability that a node branches.")
    ] = None
    prior: Annotated[
        str | None,
        text_option("X", "Kernel and ctw: a pseudocount, one for each symbol (1,2,2,1), or a .comp file."),
    ] = None

    def given(self, group: Any) -> dict[str, Any]:
        """The settings of a group that the user gave, by the names of their options."""
        general = {field.name for field in fields(SymbolOptions)} | {"model"}
        values = {f.name: getattr(self, f.name) for f in fields(group) if f.name not in general}
        return {name: _PARSERS.get(name, typed)(value) for name, value in values.items() if value is not None}


@dataclass(frozen=True, kw_only=True)
class KernelOptions(_TreeOptions):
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

    def build_kernel(self, data: Any) -> Any:
        """An unfitted kernel for a Dataset."""
        return ctxtree.ContextTreeKernel(
            **self.reading(data), n_jobs=self.threads, **self.given(KernelOptions)
        )


@dataclass(frozen=True, kw_only=True)
class ModelOptions(_TreeOptions):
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

    def maker(self, default: Any = None) -> Any:
        """What makes the model: the class that --model names, or else `default`, or else SmoothedTree."""
        if self.model is None:
            return default or ctxtree.SmoothedTree
        name = self.model.lower()
        return getattr(ctxtree, MODELS[check_choice("--model", _NAME_OF.get(name, name), MODELS)])

    def build_model(self, data: Any, default: Any = None) -> Any:
        """An unfitted model for a Dataset."""
        maker, settings = self.maker(default), self.given(ModelOptions)
        accepted, name = maker().get_params(), _NAME_OF[type(maker()).__name__.lower()]
        refuse_unused([key for key in settings if _RENAMED.get(key, key) not in accepted], f"--model {name}")
        settings = {_RENAMED.get(key, key): value for key, value in settings.items()}
        return maker(**self.reading(data), random_state=self.seed, **settings)


@dataclass(frozen=True, kw_only=True)
class EitherOptions(ModelOptions, KernelOptions):
    """The settings of a job that uses a kernel or a model."""

    def only_for(self, group: Any, other: Any) -> list[str]:
        """The settings given that one group has and the other lacks."""
        return ["model"] * (group is ModelOptions and bool(self.model)) + [
            name for name in self.given(group) if name not in self.given(other)
        ]

    def kernel_or_model(self, data: Any, setting: str, what: str, default: Any = None) -> dict[str, Any]:
        """The argument `kernel=` or `model=`. Settings of the other are refused."""
        if setting == "model":
            refuse_unused(self.only_for(KernelOptions, ModelOptions), what)
            return {"model": self.build_model(data, default)}
        refuse_unused(self.only_for(ModelOptions, KernelOptions), what)
        return {"kernel": self.build_kernel(data)}


def refuse_given(given: Mapping[str, bool], what: str) -> None:
    """Refuse options that would have no effect on `what`. `given` says of each whether the user gave it.

    An option is named by its flag or by its parameter: "--half-life" or "half_life".
    """
    for name, was_given in given.items():
        if was_given:
            flag = name if name.startswith("-") else "--" + name.replace("_", "-")
            raise InputError(f"{flag} does not apply to {what}")


def refuse_unused(names: list[str], what: str) -> None:
    """A setting that would have no effect is a mistake."""
    if names:
        raise InputError(f"--{names[0].replace('_', '-')} does not apply to {what}")


def typed(value: Any) -> Any:
    """A number, None, or the word as it is. The estimator says whether that will do."""
    if not isinstance(value, str):
        return value
    for kind in (int, float):
        try:
            return kind(value)
        except ValueError:
            pass
    return None if value.lower() == "none" else value


def _prior(text: str) -> Any:
    try:
        numbers = [float(part) for part in text.split(",")]
    except ValueError:
        if not Path(text).exists():
            raise InputError(f"--prior must be a number, a list of them or a file, not {text!r}") from None
        return ctxtree.DirichletMixture.read(text)
    return numbers if len(numbers) > 1 else numbers[0]


_PARSERS: dict[str, Any] = {
    "prior": _prior,
    "contexts": lambda text: text.split(","),
    "lags": lambda text: [typed(lag) for lag in text.split(",")],
}
