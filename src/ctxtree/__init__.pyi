# The public names. Type checkers read this file, and __init__.py loads each name from it on first use.

from . import bounds as bounds
from . import report as report
from ._support.stored_values import _unpickle as _unpickle
from .cluster.clustering import SequenceClustering as SequenceClustering
from .data.dataset import Dataset as Dataset
from .data.sequences import SequenceSet as SequenceSet
from .data.short_items import without_short as without_short
from .distances.embedding import SequenceEmbedding as SequenceEmbedding
from .distances.index.index import SequenceIndex as SequenceIndex
from .distances.pairwise import pairwise_distances as pairwise_distances
from .distances.search import search as search
from .distances.stores import store_distances as store_distances
from .errors import InputError as InputError
from .errors import ModelFileError as ModelFileError
from .features.vectorizer import ContextVectorizer as ContextVectorizer
from .inspection.evaluation import evaluate as evaluate
from .inspection.explanation import explain as explain
from .inspection.profile import rolling_profile as rolling_profile
from .inspection.strongest import strongest_contexts as strongest_contexts
from .io.matrices import write_matrix as write_matrix
from .io.model_file import load as load
from .io.model_file import save as save
from .io.reader import read as read
from .io.reader import read_batches as read_batches
from .io.stores import open_distances as open_distances
from .kernel.combinations import KernelProduct as KernelProduct
from .kernel.combinations import KernelSum as KernelSum
from .kernel.entropy import EntropyKernel as EntropyKernel
from .kernel.gaussian import CellGaussian as CellGaussian
from .kernel.overlap import TreeOverlapKernel as TreeOverlapKernel
from .kernel.weighting import ContextTreeKernel as ContextTreeKernel
from .models.ctw.model import CTW as CTW
from .models.incomplete.fixed import FixedTree as FixedTree
from .models.incomplete.gibbs import GibbsMixture as GibbsMixture
from .models.incomplete.progressive import ProgressiveMixture as ProgressiveMixture
from .models.incomplete.selected import SelectedTree as SelectedTree
from .models.smoothed.model import SmoothedTree as SmoothedTree
from .models.tree import Tree as Tree
from .priors.dirichlet import DirichletMixture as DirichletMixture
from .supervised.classifier import SequenceClassifier as SequenceClassifier
from .supervised.regressor import SequenceRegressor as SequenceRegressor

__version__: str
