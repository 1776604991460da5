"""The classes that files can hold. A class's module is imported only when a file names it."""

from importlib import import_module
from typing import Any

from ctxtree._support.state import STORED_NAMES, expect

_MODULES = {
    "SequenceClustering": "cluster.clustering",
    "Members": "cluster.placing",
    "ContextCounts": "counting.counts",
    "Alphabet": "data.alphabet",
    "Encoded": "data.alphabet",
    "Special": "data.alphabet",
    "Compositions": "decisions.composition",
    "HeldOut": "decisions.held_out",
    "Lineages": "decisions.lineage",
    "ScoredLineages": "decisions.lineage",
    "NearestLineages": "decisions.nearest_lineages",
    "Typicality": "decisions.typicality",
    "SequenceEmbedding": "distances.embedding",
    "AnomalyDetector": "events.anomalies",
    "Part": "features.parts",
    "Sketch": "features.sketch",
    "Sketches": "features.sketches",
    "ContextVectorizer": "features.vectorizer",
    "Vectors": "features.vectors",
    "Vocabulary": "features.vocabulary",
    "DenseWeights": "features.weights",
    "SparseWeights": "features.weights",
    "WeightTree": "features.weights",
    "KernelProduct": "kernel.combinations",
    "KernelSum": "kernel.combinations",
    "KernelProductDefinition": "kernel.definitions.combinations",
    "KernelSumDefinition": "kernel.definitions.combinations",
    "EntropyKernelDefinition": "kernel.definitions.entropy",
    "CellGaussianDefinition": "kernel.definitions.gaussian",
    "TreeOverlapKernelDefinition": "kernel.definitions.overlap",
    "ContextTreeKernelDefinition": "kernel.definitions.weighting",
    "EntropyKernel": "kernel.entropy",
    "CellGaussian": "kernel.gaussian",
    "KernelMachine": "kernel.machine",
    "TreeOverlapKernel": "kernel.overlap",
    "ContextTreeKernel": "kernel.weighting",
    "CovariateTree": "models.covariates.model",
    "Variable": "models.covariates.variables",
    "FittedCTW": "models.ctw.fitted",
    "CTW": "models.ctw.model",
    "FittedGibbsMixture": "models.incomplete.fitted_mixture",
    "FittedProgressiveMixture": "models.incomplete.fitted_mixture",
    "FittedFixedTree": "models.incomplete.fitted_tree",
    "FittedSelectedTree": "models.incomplete.fitted_tree",
    "FixedTree": "models.incomplete.fixed",
    "GibbsMixture": "models.incomplete.gibbs",
    "ProgressiveMixture": "models.incomplete.progressive",
    "SelectedTree": "models.incomplete.selected",
    "FittedSmoothedTree": "models.smoothed.fitted",
    "SmoothedTree": "models.smoothed.model",
    "Stream": "models.smoothed.stream",
    "DirichletMixture": "priors.dirichlet",
    "Adapted": "scoring.adapted",
    "BaseChains": "scoring.base_chains",
    "ClassModels": "scoring.class_models",
    "CloseRelatives": "scoring.close_relatives",
    "DeepContexts": "scoring.deep_contexts",
    "Homologues": "scoring.homologues",
    "NearestHits": "scoring.nearest",
    "ClassPredictor": "scoring.predictor",
    "LabelSetPredictor": "scoring.predictor",
    "ValuePredictor": "scoring.predictor",
    "SubstitutionEffects": "scoring.substitutions",
    "WeightedSum": "scoring.weighted",
    "AligningIndex": "searching.index.aligning",
    "SequenceIndex": "searching.index.index",
    "MoleculeIndex": "searching.index.molecules.index",
    "Searcher": "searching.index.searcher",
    "WeighingIndex": "searching.index.weighing",
    "SequenceClassifier": "supervised.classifier",
    "SequenceRegressor": "supervised.regressor",
}


def class_named(name: str) -> Any:
    if name in _MODULES:
        import_module(f"ctxtree.{_MODULES[name]}")
    found = [kind for kind, stored in STORED_NAMES.items() if stored == name]
    expect(found, f"it names an unknown class, {name!r:.40}")
    return found[0]
