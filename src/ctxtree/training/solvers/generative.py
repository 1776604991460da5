"""One model for each class."""

from sklearn.base import clone

from ctxtree._support.arrays import Indices
from ctxtree.models.base import TreeModel
from ctxtree.models.per_class import fit_class_models
from ctxtree.scoring.class_models import ClassModels
from ctxtree.training.problem import Fitted, Problem, refitted_by_fold


def fit_generative(problem: Problem, model: TreeModel) -> Fitted:
    """The folds keep the depth that suits all the items."""
    models = fit_class_models(problem.items, problem.classes, model, problem.n_jobs)
    settled = clone(model).set_params(depth=models[0].depth_)

    def fit(rows: Indices) -> ClassModels:
        if len(rows) == len(problem):
            return ClassModels.of(models)
        return ClassModels.of(
            fit_class_models(problem.items.take(rows), problem.classes[rows], settled, problem.n_jobs)
        )

    return refitted_by_fold(problem, fit)
