"""A model of the next event whose tree can ask about attributes and times, as well as earlier events."""

from collections.abc import Iterator
from typing import Self

import numpy as np
from sklearn.utils.validation import check_is_fitted

from ctxtree._support.arrays import Array, Codes, Floats, Indices, bounds_of, owners_of
from ctxtree._support.checks import check_integer, check_random_state
from ctxtree._support.limits import require_memory
from ctxtree._support.state import State, expect, stored_array, stored_as
from ctxtree._support.types import Seed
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

_SYMBOLS_SHOWN = 3
_LEAST_SHOWN = 0.01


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
        columns = columns_of(X)
        items = fit_alphabet(X, "tokens", end=True)
        require_memory(
            len(items.alphabet) * items.size, "a tree over so many kinds of event", "merge rare ones"
        )
        variables = [
            variable for name, values in columns.items() for variable in Variable.candidates(name, values)
        ]
        cases = owners_of(bounds_of(items.lengths + 1))
        codes = [variable.codes(columns[variable.name]) for variable in variables]
        nodes = grown(
            codes, _targets(items), cases, len(items.alphabet), check_random_state(self.random_state)
        )
        used = np.unique(nodes.variable[nodes.variable >= 0])
        numbers = np.where(nodes.variable >= 0, np.searchsorted(used, nodes.variable), -1)
        self._plain = SmoothedTree(end=True, random_state=self.random_state).fit(items)
        self._keep(items.alphabet, [variables[at] for at in used], nodes._replace(variable=numbers))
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
        leaves = self._leaves(histories)
        last_prefixes = np.cumsum([len(case) + 1 for case in histories]) - 1
        return self._mixed(leaves[last_prefixes], self._plain.predict_proba(histories))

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
        nodes = self._nodes
        most_visited = np.argsort(-nodes.size, kind="stable")[: check_integer("max_nodes", max_nodes, 1)]
        best = ranked(nodes.probabilities, self.alphabet_.symbols, _SYMBOLS_SHOWN)
        depths = {-1: -1}
        lines = []
        for node in np.sort(most_visited).tolist():
            depths[node] = depths[nodes.parent[node]] + 1
            chances = ", ".join(
                f"{self.alphabet_.symbols[code]} {nodes.probabilities[node, code]:.2f}"
                for code in best[node]
                if nodes.probabilities[node, code] >= _LEAST_SHOWN
            )
            lines.append(f"{'  ' * depths[node]}{self._condition(node)}  (n={nodes.size[node]:,})  {chances}")
        return "\n".join(lines)

    def _condition(self, node: int) -> str:
        """What leads to a node from its parent."""
        if node == 0:
            return "always"
        variable: Variable = self._variables[self._nodes.variable[self._nodes.parent[node]]]
        return variable.spelled(self._nodes.value[node])

    def _mixed(self, leaves: Indices, plain: Floats) -> Floats:
        return np.asarray((1 - _PLAIN_SHARE) * self._nodes.probabilities[leaves] + _PLAIN_SHARE * plain)

    def _leaves(self, log: Dataset) -> Indices:
        """The deepest node that each prefix reaches."""
        check_is_fitted(self)
        nodes = self._nodes
        columns = columns_of(log, [variable.name for variable in self._variables if not len(variable.edges)])
        lacking = [variable.name for variable in self._variables if variable.name not in columns]
        if lacking:
            raise InputError(
                f"the model asks about {some(lacking)}; read the log with {option('time_column')} and "
                f"{option('covariates')} as for training"
            )
        codes = [variable.codes(columns[variable.name]) for variable in self._variables]
        leaves = np.zeros(len(columns["events so far"]), np.int64)
        rows = {0: np.arange(len(leaves))}
        for node in range(1, len(nodes.parent)):
            parent = int(nodes.parent[node])
            answers = codes[nodes.variable[parent]][rows[parent]]
            rows[node] = rows[parent][answers == nodes.value[node]]
            leaves[rows[node]] = node
        return leaves

    def _keep(self, alphabet: Alphabet, variables: list[Variable], nodes: Nodes) -> None:
        self.alphabet_ = alphabet
        self._variables = variables
        self._nodes = nodes
        uses = np.bincount(nodes.variable + 1, nodes.size, len(variables) + 1)[1:]
        self.variables_ = list(dict.fromkeys(variables[at].name for at in np.argsort(-uses, kind="stable")))

    def _state(self) -> State:
        return {
            "alphabet": self.alphabet_,
            "variables": self._variables,
            "plain": self._plain,
        } | self._nodes._asdict()

    def _restore(self, state: State) -> None:
        alphabet = state["alphabet"]
        variables = list(state["variables"])
        n_nodes = len(state["parent"])
        expect(
            isinstance(alphabet, Alphabet) and all(isinstance(variable, Variable) for variable in variables),
            "it has no tree",
        )
        nodes = Nodes(
            parent=stored_array(state["parent"], np.int64, (n_nodes,), -1),
            value=stored_array(state["value"], np.int64, (n_nodes,), -1),
            variable=stored_array(state["variable"], np.int64, (n_nodes,), -1),
            size=stored_array(state["size"], np.int64, (n_nodes,), -1),
            probabilities=stored_array(state["probabilities"], np.float64, (n_nodes, len(alphabet)), 0, 1),
        )
        is_tree = (
            n_nodes
            and (nodes.parent < np.arange(n_nodes)).all()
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
    leaves = model._leaves(log)
    done = 0
    for plain, came, places in every_distribution(model._plain, model.alphabet_.encode(log)):
        yield model._mixed(leaves[done : done + len(came)], plain), came, places
        done += len(came)


def _targets(items: Encoded) -> Indices:
    """What follows each prefix: each case's events, and then its end."""
    return np.insert(items.codes, items.sequence_bounds[1:], len(items.alphabet) - 1).astype(np.int64)
