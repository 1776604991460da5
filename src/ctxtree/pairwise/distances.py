"""Distances between sequences, by name."""

from dataclasses import dataclass
from typing import Any

from ctxtree.alphabet import fit_alphabet
from ctxtree.arrays import Floats
from ctxtree.checks import check_choice
from ctxtree.counting.windows import counted_positions, refuse_short
from ctxtree.encoded import Encoded
from ctxtree.errors import InputError, InputTypeError
from ctxtree.kernel.base import Kernel
from ctxtree.kernel.estimator import ContextTreeKernel
from ctxtree.models.base import TreeModel
from ctxtree.models.histories import settle_alphabet
from ctxtree.models.smoothed import SmoothedTree
from ctxtree.pairwise.centred import centred_distances
from ctxtree.pairwise.likelihood import LikelihoodDistance, default_model
from ctxtree.pairwise.tiles import Measure, matrix
from ctxtree.sequences import gather

KERNEL_FORMS = {"kernel": "distance", "bits": "bits", "cosine": "cosine"}
METRICS = (*KERNEL_FORMS, "likelihood", "centred")


@dataclass(frozen=True)
class Comparison:
    """Checked and encoded items, and how to compare them."""

    rows: Encoded
    columns: Encoded | None
    measure: Measure | None  # None for "centred", in which every entry depends on all the items
    estimator: Any  # the kernel or the model, with its default filled in

    def matrix(self, n_jobs: int | None, client: Any = None) -> Floats:
        self.check_client(client)
        if self.measure is None:
            return centred_distances(self.rows, self.estimator, n_jobs)
        return matrix(self.measure, self.rows, self.columns, n_jobs, client)

    def check_client(self, client: Any) -> None:
        if client is not None and self.measure is None:
            raise InputError(
                "metric='centred' depends on the whole collection, so a cluster cannot share it out; "
                "choose another metric, or leave out client= (--scheduler)"
            )


def pairwise_distances(
    X: Any,
    Y: Any = None,
    metric: str = "kernel",
    model: Any = None,
    kernel: Any = None,
    random_state: Any = 0,
    *,
    n_jobs: int | None = -1,
    client: Any = None,
) -> Floats:
    """The (len X, len Y) distances. Without Y they are among X: exactly symmetric, with a zero diagonal.

    Parameters
    ----------
    metric : str
        "kernel" is sqrt(2 - 2 c) for the kernel's cosine c, "bits" is -log2 c, and "cosine" is c itself, a
        similarity with a unit diagonal. "likelihood" is the distance of Vert (2001), which can be negative.
        "centred" is the best for clustering; it depends on the whole collection, and so takes no Y.
    model : a model, optional
        The settings for "likelihood" (default: a SelectedTree) or "centred" (default: a SmoothedTree).
    kernel : ContextTreeKernel, optional
        The kernel for the other metrics.
    random_state : int
        The seed of the pairs that "likelihood" draws.
    client : dask.distributed.Client, optional
        Compute on its workers. For a result that memory cannot hold, see `store_distances` and `search`.

    Examples
    --------
    >>> distances = pairwise_distances(["ACGTACGTACGT", "CGTACGTACGTA", "AAAAAAGGGGGG"])
    >>> bool(distances[0, 1] < distances[0, 2])
    True
    """
    return comparison(X, Y, metric, model, kernel, random_state).matrix(n_jobs, client)


def comparison(
    X: Any,
    Y: Any = None,
    metric: str = "kernel",
    model: Any = None,
    kernel: Any = None,
    random_state: Any = 0,
) -> Comparison:
    """What the arguments of `pairwise_distances` mean. Neither the model nor the kernel is changed."""
    estimator = estimator_for(metric, model, kernel)
    if isinstance(estimator, Kernel):
        rows, columns = estimator.encode(X, Y)
        return Comparison(rows, columns, estimator.measure(rows.alphabet, KERNEL_FORMS[metric]), estimator)
    if metric == "centred" and Y is not None:
        raise InputError("metric='centred' depends on the whole collection, so it takes no Y: join Y to X")
    rows, columns = _encode_both(estimator, X, Y)
    if metric == "centred":
        counted = counted_positions(rows, estimator._given_depth() or 0, estimator.start)
        refuse_short(rows, counted, estimator.start)
        return Comparison(rows, None, None, estimator)
    measure = LikelihoodDistance.of(estimator, random_state)
    for items in (rows,) if columns is None else (rows, columns):
        measure.check(items)
    return Comparison(rows, columns, measure, estimator)


def estimator_for(metric: str, model: Any, kernel: Any) -> Kernel | TreeModel:
    """The kernel or the model that a metric uses, with its default filled in."""
    if check_choice("metric", metric, METRICS) in KERNEL_FORMS:
        if model is not None:
            raise InputError(f"metric={metric!r} uses kernel=; model= is for 'likelihood' and 'centred'")
        if not isinstance(kernel, Kernel | None):
            raise InputTypeError(f"kernel must be a ContextTreeKernel, not {kernel!r:.60}")
        return ContextTreeKernel() if kernel is None else kernel
    if kernel is not None:
        raise InputError(f"metric={metric!r} uses model=; kernel= is for 'kernel', 'bits' and 'cosine'")
    if model is None:
        model = SmoothedTree() if metric == "centred" else default_model()
    if not isinstance(model, TreeModel):
        raise InputTypeError(f"model must be a ctxtree model, such as SmoothedTree(), not {model!r:.60}")
    model._check_settings()
    return model


def _encode_both(model: TreeModel, X: Any, Y: Any) -> tuple[Encoded, Encoded | None]:
    """In the model's alphabet if it is fitted, and otherwise in one settled on both collections."""
    alphabet = getattr(model, "alphabet_", model.alphabet)
    if Y is None:
        return fit_alphabet(X, alphabet, end=model.end), None
    X, Y = (side if isinstance(side, Encoded) else gather(side, name) for side, name in ((X, "X"), (Y, "Y")))
    if isinstance(alphabet, str) and not isinstance(X, Encoded):
        if isinstance(Y, Encoded):
            alphabet = Y.alphabet
        else:
            alphabet = settle_alphabet(X.sequences + Y.sequences, alphabet, model.end)
    rows = fit_alphabet(X, alphabet, end=model.end)
    return rows, rows.alphabet.encode(Y, "Y")
