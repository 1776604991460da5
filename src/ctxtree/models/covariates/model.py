"""A model of the next event whose tree can ask about attributes and times, as well as earlier events."""

from collections import Counter
from collections.abc import Iterator
from itertools import chain
from typing import Self

import numpy as np
from sklearn.utils.validation import check_is_fitted

from ctxtree._support.arrays import Array, Codes, Floats, Indices
from ctxtree._support.checks import check_integer
from ctxtree._support.state import State, expect, stored_array, stored_as, stored_coefficients
from ctxtree._support.types import Seed
from ctxtree._support.wording import option, some
from ctxtree.data.alphabet import Alphabet, Encoded
from ctxtree.data.dataset import Dataset
from ctxtree.errors import InputError
from ctxtree.estimator import SequenceEstimator
from ctxtree.models.covariates.columns import attributes_of, columns_of, count_name, counts_so_far
from ctxtree.models.covariates.corrections import Corrections, as_bytes
from ctxtree.models.covariates.drawing import corrections_as_text, tree_as_text
from ctxtree.models.covariates.fitting import Parts, fitted_parts, mixed, plain_distributions
from ctxtree.models.covariates.growth import Nodes
from ctxtree.models.covariates.variables import Variable
from ctxtree.models.likeliest import likeliest
from ctxtree.models.smoothed.model import SmoothedTree


@stored_as("CovariateTree")
class CovariateTree(SequenceEstimator):
    """A model of the next event of a log, from earlier events, their attributes and their times.

    A tree of questions is mixed with models of the events alone, and many small trees correct the result.
    They ask only what predicts held-out cases. An attribute holds from its row until its next value, and only
    what is known by the last event is used. The end of a case is an event too.

    Parameters
    ----------
    random_state : int, Generator or None, default=0
        The seed of the folds, and of the samples that the small trees learn from.

    Attributes
    ----------
    alphabet_ : Alphabet
        The events. Its `symbols` are in the order of probability columns.
    variables_ : list of str
        What the model asks about: the tree's most used first, and then what only the small trees use.

    Examples
    --------
    >>> from ctxtree import CovariateTree, Dataset
    >>> cases, sizes = [["ask", "grant"], ["ask", "refuse"]] * 30, [{"sum": [5, 5]}, {"sum": [90, 90]}] * 30
    >>> model = CovariateTree().fit(Dataset(list(map(str, range(60))), cases, attributes=sizes))
    >>> model.predict(Dataset(["new"], [["ask"]], attributes=[{"sum": [80]}])).tolist()
    ['refuse']
    """

    def __init__(self, *, random_state: Seed = 0) -> None:
        self.random_state = random_state

    def fit(self, X: Dataset, y: object = None) -> Self:
        """Learn from finished cases.

        Parameters
        ----------
        X : Dataset
            An event log with `attributes`, as `read` gives with `time_column` or `covariates`.
        y : None
            Ignored. It is there for scikit-learn's pipelines.

        Returns
        -------
        self
            The fitted estimator.
        """
        self._keep(fitted_parts(X, self.random_state))
        return self

    def predict_proba(self, histories: Dataset) -> Floats:
        """Give the distribution of the next event of each running case.

        Parameters
        ----------
        histories : Dataset
            Read as the training log was.

        Returns
        -------
        ndarray of shape (n_histories, n_symbols)
            A column for each of `alphabet_.symbols`.
        """
        items = self._encoded(histories)
        reached, codes = self._answers(histories, items, np.cumsum(items.lengths + 1) - 1)
        plain = [model.predict_proba(histories) for model in self._parts.plain_models]
        return self._distributions(reached, codes, plain)

    def predict(self, histories: Dataset) -> Array:
        """Give the likeliest next event of each running case.

        Parameters
        ----------
        histories : Dataset
            Read as the training log was.

        Returns
        -------
        ndarray of shape (n_histories,)
            Symbols of `alphabet_`, which may be its end symbol.
        """
        return likeliest(self.predict_proba(histories), self.alphabet_)

    def to_text(self, max_nodes: int = 60) -> str:
        """Draw the tree of questions, and list what the small trees ask about.

        Parameters
        ----------
        max_nodes : int, default=60
            Only the most visited are shown.

        Returns
        -------
        str
            A line for each node: its condition, its number of events, and the likeliest next events by
            that tree alone. Then a line for each variable that gains by correcting the odds.
        """
        check_is_fitted(self)
        lines = tree_as_text(self._parts, self.alphabet_, check_integer("max_nodes", max_nodes, 1))
        return "\n".join(lines + corrections_as_text(self._parts))

    def _encoded(self, log: Dataset) -> Encoded:
        check_is_fitted(self)
        attributes_of(log)
        return self.alphabet_.encode(log)

    def _answers(self, log: Dataset, items: Encoded, rows: Indices | slice) -> tuple[Indices, Array]:
        """For these prefixes: the deepest node that each reaches, and the codes that the small trees read."""
        parts = self._parts
        columns = columns_of(log, carried=parts.carried)
        n_rows = len(columns["events so far"][rows])
        wanted = set(self.variables_) - set(columns)
        event_of = {count_name(event): code for code, event in enumerate(self.alphabet_.symbols)}
        if lacking := sorted(wanted - set(event_of)):
            raise InputError(
                f"the model asks about {some(lacking)}; read the log with {option('time_column')} and "
                f"{option('covariates')} as for training"
            )
        codes = {}
        for name, values in chain(columns.items(), counts_so_far(items, [event_of[name] for name in wanted])):
            for variable in parts.variables + parts.correcting:
                if variable.name == name:
                    codes[variable] = variable.codes(values[rows])
        as_read = np.empty((n_rows, len(parts.correcting)), np.uint8)
        for at, variable in enumerate(parts.correcting):
            as_read[:, at] = as_bytes(codes[variable])
        return parts.nodes.reached([codes[variable] for variable in parts.variables], n_rows), as_read

    def _distributions(self, reached: Indices, codes: Array, plain: list[Floats]) -> Floats:
        parts = self._parts
        start = mixed(parts.shares, [parts.nodes.probabilities[reached], *plain])
        return parts.corrections.applied(start, codes)

    def _keep(self, parts: Parts) -> None:
        self._parts = parts
        self.alphabet_ = parts.plain_models[0].alphabet_
        visits: Counter[str] = Counter()
        for node in np.flatnonzero(parts.nodes.variable >= 0):
            visits[parts.variables[parts.nodes.variable[node]].name] += parts.nodes.size[node]
        names = [name for name, _ in visits.most_common()]
        names += [parts.correcting[at].name for at in np.argsort(-parts.worth, kind="stable")]
        names += [variable.name for variable in parts.variables]
        self.variables_ = list(dict.fromkeys(names))

    def _state(self) -> State:
        parts = self._parts
        return {
            "alphabet": self.alphabet_,
            "variables": parts.variables,
            "plain_models": parts.plain_models,
            "shares": parts.shares.tolist(),
            "corrections": parts.corrections.as_state(),
            "correcting": parts.correcting,
            "worth": parts.worth.tolist(),
            "carried": parts.carried,
            **parts.nodes._asdict(),
        }

    def _restore(self, state: State) -> None:
        alphabet = state["alphabet"]
        variables = list(state["variables"])
        correcting = list(state["correcting"])
        are_variables = all(isinstance(variable, Variable) for variable in variables + correcting)
        expect(isinstance(alphabet, Alphabet) and are_variables, "it has no tree")
        plain_models = list(state["plain_models"])
        are_models = all(
            isinstance(model, SmoothedTree) and model.alphabet_ == alphabet for model in plain_models
        )
        expect(plain_models and are_models, "it has no model of events")
        shares = stored_array(np.array(state["shares"]), np.float64, (1 + len(plain_models),), 0, 1)
        expect(np.isclose(shares.sum(), 1), "its shares do not add up to 1")
        parts = Parts(
            nodes=Nodes.from_state(state, len(alphabet), len(variables)),
            variables=variables,
            plain_models=plain_models,
            shares=shares,
            corrections=Corrections.from_state(state["corrections"], len(alphabet), len(correcting)),
            correcting=correcting,
            worth=stored_coefficients(np.array(state["worth"]), (len(correcting),)),
            carried=bool(state["carried"]),
        )
        self._keep(parts)


def distributions_in_log(model: CovariateTree, log: Dataset) -> Iterator[tuple[Floats, Codes, Indices]]:
    """As `every_distribution`."""
    items = model._encoded(log)
    reached, codes = model._answers(log, items, slice(None))
    for span, plain, came, places in plain_distributions(model._parts.plain_models, items):
        yield model._distributions(reached[span], codes[span], plain), came, places
