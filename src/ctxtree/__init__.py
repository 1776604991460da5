"""Model, compare, cluster and classify sequences of symbols with context trees."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

__version__ = "0.1.0"

# Names load on first use, since scikit-learn and Numba take seconds to import.
_HOMES = {
    "CTW": "models.ctw",
    "ContextTreeKernel": "kernel.estimator",
    "Dataset": "dataset",
    "DirichletMixture": "kernel.dirichlet",
    "FixedTree": "models.fixed",
    "GibbsMixture": "models.gibbs",
    "InputError": "errors",
    "KernelProduct": "kernel.combinations",
    "KernelSum": "kernel.combinations",
    "ModelFileError": "errors",
    "ProgressiveMixture": "models.progressive",
    "SelectedTree": "models.selected",
    "SequenceClassifier": "learn.classifier",
    "SequenceClustering": "learn.clustering",
    "SequenceEmbedding": "learn.embedding",
    "SequenceRegressor": "learn.regressor",
    "SequenceSet": "sequences",
    "SmoothedTree": "models.smoothed",
    "Tree": "models.tree",
    "TreeOverlapKernel": "kernel.overlap",
    "evaluate": "learn.evaluation",
    "explain": "learn.explanation",
    "load": "io.model_file",
    "open_distances": "io.stores",
    "pairwise_distances": "pairwise.distances",
    "read": "io.reader",
    "rolling_profile": "learn.profile",
    "save": "io.model_file",
    "search": "pairwise.search",
    "store_distances": "pairwise.stored",
}
__all__ = list(_HOMES)

if TYPE_CHECKING:
    pass


def __getattr__(name: str) -> Any:
    if name in ("bounds", "report"):
        return import_module(f"ctxtree.{name}")
    if name not in _HOMES:
        raise AttributeError(f"module 'ctxtree' has no attribute {name!r}")
    return getattr(import_module(f"ctxtree.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return [*__all__, "__version__"]
