"""CovariateTree."""

from collections.abc import Iterator
from typing import Any, Self

import numpy as np
from sklearn.utils.validation import check_is_fitted

from ctxtree._support.arrays import Array, Codes, Floats, Indices, bounds_of, owners_of
from ctxtree._support.checks import check_integer, check_random_state
from ctxtree._support.limits import require_memory
from ctxtree._support.state import State, expect, stored_array, stored_as
from ctxtree._support.wording import option, some
from ctxtree.data.alphabet import Alphabet, Encoded
from ctxtree.data.dataset import Dataset
from ctxtree.data.settling import fit_alphabet
from ctxtree.errors import InputError
from ctxtree.estimator import SequenceEstimator
from ctxtree.models.base import every_distribution
from ctxtree.models.covariates.growth import Nodes, grown
from ctxtree.models.covariates.variables import Variable, columns_of
from ctxtree.models.likeliest import likeliest, ranked
from ctxtree.models.smoothed.model import SmoothedTree

# The tree can miss a rare pattern of events, so a model of the events alone has this share of each
# prediction.
_PLAIN_SHARE = 1 / 3


@stored_as("CovariateTree")
class CovariateTree(SequenceEstimator):
    """A model of the next event of a log, from earlier events, their attributes and their times.

    Each node of its tree asks about whichever of these best predicts held-out cases, so a useless column is
    never asked about. Only what is known by the last event is used. The end of a case is an event too.

    Parameters
    ----------
    random_state : int, Generator or None, default=0
        The seed of the folds.

    Attributes
    ----------
    alphabet_ : Alphabet
        The events. Its `symbols` are in the order of probability columns.
    variables_ : list of str
        What the tree asks about, from the most used.

    Examples
    --------
    >>> from ctxtree import CovariateTree, Dataset
    >>> cases, sizes = [["ask", "grant"], ["ask", "refuse"]] * 30, [{"sum": [5, 5]}, {"sum": [90, 90]}] * 30
    >>> model = CovariateTree().fit(Dataset(list(map(str, range(60))), cases, attributes=sizes))
    >>> model.predict(Dataset(["new"], [["ask"]], attributes=[{"sum": [80]}])).tolist()
    ['refuse']
    """

    def __init__(self, *, random_state: Any = 0) -> None:
        self.random_state = random_state

    def fit(self, X: Any, y: Any = None) -> Self:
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
        columns, items = columns_of(X), fit_alphabet(X, "tokens", end=True)
        require_memory(
            len(items.alphabet) * items.size, "a tree over so many kinds of event", "merge rare ones"
        )
        variables = [own for name, values in columns.items() for own in Variable.candidates(name, values)]
        cases = owners_of(bounds_of(items.lengths + 1))
        codes = [own.codes(columns[own.name]) for own in variables]
        nodes = grown(
            codes, _targets(items), cases, len(items.alphabet), check_random_state(self.random_state)
        )
        used = np.unique(nodes.variable[nodes.variable >= 0])
        numbers = np.where(nodes.variable >= 0, np.searchsorted(used, nodes.variable), -1)
        self._plain = SmoothedTree(end=True, random_state=self.random_state).fit(items)
        self._keep(items.alphabet, [variables[at] for at in used], nodes._replace(variable=numbers))
        return self

    def predict_proba(self, histories: Any) -> Floats:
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
        leaves = self._leaves(histories)
        return self._mixed(
            leaves[np.cumsum([len(case) + 1 for case in histories]) - 1], self._plain.predict_proba(histories)
        )

    def predict(self, histories: Any) -> Array:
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
        """Draw the tree.

        Parameters
        ----------
        max_nodes : int, default=60
            Only the most visited are shown.

        Returns
        -------
        str
            A line for each node: its condition, its number of events, and the likeliest next events.
        """
        check_is_fitted(self)
        nodes, depths, lines = self._nodes, {-1: -1}, []
        best = ranked(nodes.probabilities, self.alphabet_.symbols, 3)
        for node in np.sort(
            np.argsort(-nodes.size, kind="stable")[: check_integer("max_nodes", max_nodes, 1)]
        ).tolist():
            depths[node] = depths[nodes.parent[node]] + 1
            condition = (
                self._variables[nodes.variable[nodes.parent[node]]].spelled(nodes.value[node])
                if node
                else "always"
            )
            chances = (
                f"{self.alphabet_.symbols[at]} {nodes.probabilities[node, at]:.2f}"
                for at in best[node]
                if nodes.probabilities[node, at] >= 0.01
            )
            lines.append(f"{'  ' * depths[node]}{condition}  (n={nodes.size[node]:,})  {', '.join(chances)}")
        return "\n".join(lines)

    def _mixed(self, leaves: Indices, plain: Floats) -> Floats:
        return np.asarray((1 - _PLAIN_SHARE) * self._nodes.probabilities[leaves] + _PLAIN_SHARE * plain)

    def _leaves(self, log: Any) -> Indices:
        """The deepest node that each prefix reaches."""
        check_is_fitted(self)
        columns, nodes = (
            columns_of(log, [own.name for own in self._variables if not len(own.edges)]),
            self._nodes,
        )
        if lacking := [own.name for own in self._variables if own.name not in columns]:
            raise InputError(
                f"the model asks about {some(lacking)}; read the log with {option('time_column')} and "
                f"{option('covariates')} as for training"
            )
        codes = [own.codes(columns[own.name]) for own in self._variables]
        leaves = np.zeros(len(columns["events so far"]), np.int64)
        rows = {0: np.arange(len(leaves))}
        for node, (parent, value) in enumerate(
            zip(nodes.parent[1:].tolist(), nodes.value[1:].tolist(), strict=True), 1
        ):
            rows[node] = rows[parent][codes[nodes.variable[parent]][rows[parent]] == value]
            leaves[rows[node]] = node
        return leaves

    def _keep(self, alphabet: Alphabet, variables: list[Variable], nodes: Nodes) -> None:
        self.alphabet_, self._variables, self._nodes = alphabet, variables, nodes
        uses = np.bincount(nodes.variable + 1, nodes.size, len(variables) + 1)[1:]
        self.variables_ = list(dict.fromkeys(variables[at].name for at in np.argsort(-uses, kind="stable")))

    def _state(self) -> State:
        return {
            "alphabet": self.alphabet_,
            "variables": self._variables,
            "plain": self._plain,
        } | self._nodes._asdict()

    def _restore(self, state: State) -> None:
        alphabet, variables, n = state["alphabet"], list(state["variables"]), len(state["parent"])
        expect(
            isinstance(alphabet, Alphabet) and all(isinstance(own, Variable) for own in variables),
            "it has no tree",
        )
        columns = [stored_array(state[name], np.int64, (n,), -1) for name in Nodes._fields[:4]]
        nodes = Nodes(*columns, stored_array(state["probabilities"], np.float64, (n, len(alphabet)), 0, 1))  # type: ignore[call-arg]
        is_tree = (
            n
            and (nodes.parent < np.arange(n)).all()
            and (nodes.parent[1:] >= 0).all()
            and (nodes.variable[nodes.parent[1:]] >= 0).all()
        )
        expect(is_tree and nodes.variable.max() < len(variables), "its tree is malformed")
        self._plain = state["plain"]
        expect(
            isinstance(self._plain, SmoothedTree) and self._plain.alphabet_ == alphabet,
            "it has no model of events",
        )
        self._keep(alphabet, variables, nodes)


def distributions_in_log(model: CovariateTree, log: Dataset) -> Iterator[tuple[Floats, Codes, Indices]]:
    """As `every_distribution`."""
    leaves, done = model._leaves(log), 0
    for plain, came, places in every_distribution(model._plain, model.alphabet_.encode(log)):
        yield model._mixed(leaves[done : (done := done + len(came))], plain), came, places


def _targets(items: Encoded) -> Any:
    return np.insert(items.codes, items.sequence_bounds[1:], len(items.alphabet) - 1).astype(np.int64)
