"""The options that set up a model or a kernel. One that is not given keeps the library's default."""

import inspect
from dataclasses import dataclass, fields
from pathlib import Path
from typing import Annotated, Any, TypeVar

from typer import Option

import ctxtree
from ctxtree.cli.options import Seed, Threads, text_option
from ctxtree.errors import InputError

Group = TypeVar("Group", bound="SymbolOptions")

MODELS = {
    "smoothed": "SmoothedTree",
    "ctw": "CTW",
    "selected": "SelectedTree",
    "gibbs": "GibbsMixture",
    "progressive": "ProgressiveMixture",
    "fixed": "FixedTree",
}
_RENAMED = {"solver": "method"}  # --method is the classifier's


@dataclass(frozen=True, kw_only=True)
class SymbolOptions:
    """How sequences are read as symbols, and what every computation needs."""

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
        from ctxtree.alphabet import resolve_name
        from ctxtree.progress import log
        from ctxtree.sequences import gather

        if self.symbols is not None:
            if self.alphabet != "auto":
                raise InputError("give only one of --alphabet and --symbols")
            return [s.strip() for s in self.symbols.split(",")] if "," in self.symbols else list(self.symbols)
        name = resolve_name(self.alphabet, gather(data).sequences)
        if self.alphabet == "auto":
            log.info("Alphabet: %s (change it with --alphabet)", name)
        return name

    def part(self, group: type[Group]) -> Group:
        """Those of these options that belong to a smaller group."""
        return group(**{field.name: getattr(self, field.name) for field in fields(group)})

    def end_for(self, data: Any) -> bool:
        """The value of `end=` for a Dataset."""
        return bool(data.end if self.end is None else self.end)


@dataclass(frozen=True, kw_only=True)
class _TreeOptions(SymbolOptions):
    depth: Annotated[str | None, text_option("N", "The longest context; for a model, also auto.")] = None
    epsilon: Annotated[
        float | None, text_option("P", "Kernel and ctw: the prior probability that a node branches.")
    ] = None
    prior: Annotated[
        str | None,
        text_option("X", "Kernel and ctw: a pseudocount, one for each symbol (1,2,2,1), or a .comp file."),
    ] = None

    def given(self) -> dict[str, Any]:
        """The settings that the user gave, by the names of their options."""
        general = {field.name for field in fields(SymbolOptions)} | {"model"}
        values = {
            field.name: getattr(self, field.name) for field in fields(self) if field.name not in general
        }
        return {name: _PARSERS.get(name, typed)(value) for name, value in values.items() if value is not None}


@dataclass(frozen=True, kw_only=True)
class KernelOptions(_TreeOptions):
    """The settings of ContextTreeKernel."""

    sigma: Annotated[
        str | None, text_option("X", "Kernel: the weight of a sequence's counts, or none for raw counts.")
    ] = None

    lags: Annotated[
        str | None, text_option("LIST", "Kernel: how far back each context symbol is, as in 1,3,4.")
    ] = None
    both_strands: Annotated[
        bool | None, Option("--both-strands", help="Kernel: count DNA and its reverse complement.")
    ] = None

    def build(self, data: Any) -> Any:
        """An unfitted kernel for a Dataset."""
        return ctxtree.ContextTreeKernel(
            alphabet=self.alphabet_for(data), start=self.start, n_jobs=self.threads, **self.given()
        )


@dataclass(frozen=True, kw_only=True)
class ModelOptions(_TreeOptions):
    """The choice of a model, and its settings."""

    model: Annotated[str | None, text_option("NAME", f"The model: {', '.join(MODELS)}.")] = None
    discount: Annotated[str | None, text_option("X", "smoothed: the discount of counts, or auto.")] = None
    estimator: Annotated[str | None, text_option("NAME", "Model: adaptive, laplace, or a pseudocount.")] = (
        None
    )
    penalty: Annotated[str | None, text_option("X", "selected: the penalty on a tree's size, or theory.")] = (
        None
    )
    split: Annotated[
        str | None, text_option("X", "Model: the share or number of positions that train, or theory.")
    ] = None
    counts: Annotated[str | None, text_option("NAME", "Model: residual or pooled.")] = None
    beta: Annotated[str | None, text_option("X", "gibbs: the inverse temperature, or theory.")] = None
    tree_prior: Annotated[str | None, text_option("NAME", "Model: universal or data.")] = None
    node_weight: Annotated[
        float | None, text_option("X", "gibbs, progressive: the prior weight of a node.")
    ] = None

    contexts: Annotated[str | None, text_option("LIST", "fixed: the tree's contexts, as in A,CA,GA.")] = None
    n_pairs: Annotated[int | None, text_option("N", "Model: fit on a random sample of N positions.")] = None
    solver: Annotated[
        str | None, text_option("NAME", "Model: auto, exact, search (selected) or sample (mixtures).")
    ] = None
    n_chains: Annotated[int | None, text_option("N", "gibbs, progressive: chains, when sampling.")] = None

    def build(self, data: Any, default: str = "smoothed") -> Any:
        """An unfitted model for a Dataset: the one named by --model, or else `default`."""
        from ctxtree.checks import check_choice

        by_class = {kind.lower(): name for name, kind in MODELS.items()}
        name = (self.model or default).lower()
        name = check_choice("--model", by_class.get(name, name), MODELS)
        kind = getattr(ctxtree, MODELS[name])
        accepted = inspect.signature(kind).parameters
        settings = self.given()
        refuse_unused([key for key in settings if _RENAMED.get(key, key) not in accepted], f"--model {name}")
        settings = {_RENAMED.get(key, key): value for key, value in settings.items()}
        if "n_jobs" in accepted:
            settings["n_jobs"] = self.threads
        return kind(
            alphabet=self.alphabet_for(data),
            start=self.start,
            end=self.end_for(data),
            random_state=self.seed,
            **settings,
        )


def kernel_or_model(
    kernel: KernelOptions,
    model: ModelOptions,
    data: Any,
    use_model: bool,
    what: str,
    default: str = "smoothed",
) -> dict[str, Any]:
    """The `kernel=` or `model=` argument of a job that uses one. Settings of the other are refused."""
    if use_model:
        refuse_unused([name for name in kernel.given() if name not in model.given()], what)
        return {"model": model.build(data, default)}
    unused = [name for name in model.given() if name not in kernel.given()]
    refuse_unused(["model"] if model.model else unused, what)
    return {"kernel": kernel.build(data)}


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
