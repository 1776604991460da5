"""One model for each class."""

import numpy as np
from sklearn.base import clone

from ctxtree.data.splits import held_out
from ctxtree.models.base import TreeModel
from ctxtree.models.per_class import fit_class_models
from ctxtree.scoring.class_models import ClassModels
from ctxtree.training.problem import Fitted, Problem


def fit_generative(problem: Problem, model: TreeModel) -> Fitted:
    models = fit_class_models(problem.items, problem.classes, model, problem.n_jobs)
    scorer = ClassModels.of(models)
    folds = problem.folds()
    if not folds:
        return Fitted(scorer, None)
    settled = clone(model).set_params(depth=models[0].depth_)
    scores = []
    for train, test in folds:
        rest = problem.part(train)
        without_test = ClassModels.of(fit_class_models(rest.items, rest.classes, settled, rest.n_jobs))
        scores.append(without_test.scores(problem.items.take(test), problem.n_jobs))
    return Fitted(scorer, problem.validate(held_out(folds), np.concatenate(scores)))
