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
    from ctxtree import bounds as bounds
    from ctxtree import report as report
    from ctxtree.dataset import Dataset as Dataset
    from ctxtree.errors import InputError as InputError
    from ctxtree.errors import ModelFileError as ModelFileError
    from ctxtree.io.model_file import load as load
    from ctxtree.io.model_file import save as save
    from ctxtree.io.reader import read as read
    from ctxtree.io.stores import open_distances as open_distances
    from ctxtree.kernel.combinations import KernelProduct as KernelProduct
    from ctxtree.kernel.combinations import KernelSum as KernelSum
    from ctxtree.kernel.dirichlet import DirichletMixture as DirichletMixture
    from ctxtree.kernel.estimator import ContextTreeKernel as ContextTreeKernel
    from ctxtree.kernel.overlap import TreeOverlapKernel as TreeOverlapKernel
    from ctxtree.learn.classifier import SequenceClassifier as SequenceClassifier
    from ctxtree.learn.clustering import SequenceClustering as SequenceClustering
    from ctxtree.learn.embedding import SequenceEmbedding as SequenceEmbedding
    from ctxtree.learn.evaluation import evaluate as evaluate
    from ctxtree.learn.explanation import explain as explain
    from ctxtree.learn.profile import rolling_profile as rolling_profile
    from ctxtree.learn.regressor import SequenceRegressor as SequenceRegressor
    from ctxtree.models.ctw import CTW as CTW
    from ctxtree.models.fixed import FixedTree as FixedTree
    from ctxtree.models.gibbs import GibbsMixture as GibbsMixture
    from ctxtree.models.progressive import ProgressiveMixture as ProgressiveMixture
    from ctxtree.models.selected import SelectedTree as SelectedTree
    from ctxtree.models.smoothed import SmoothedTree as SmoothedTree
    from ctxtree.models.tree import Tree as Tree
    from ctxtree.pairwise.distances import pairwise_distances as pairwise_distances
    from ctxtree.pairwise.search import search as search
    from ctxtree.pairwise.stored import store_distances as store_distances
    from ctxtree.sequences import SequenceSet as SequenceSet


def __getattr__(name: str) -> Any:
    if name in ("bounds", "report"):
        return import_module(f"ctxtree.{name}")
    if name not in _HOMES:
        raise AttributeError(f"module 'ctxtree' has no attribute {name!r}")
    return getattr(import_module(f"ctxtree.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return [*__all__, "__version__"]
