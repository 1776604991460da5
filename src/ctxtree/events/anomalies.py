"""AnomalyDetector."""

from collections.abc import Hashable, Iterable, Iterator
from typing import Any, NamedTuple, Self

import numpy as np
from scipy import sparse
from sklearn.base import OutlierMixin, clone
from sklearn.utils.validation import check_is_fitted

from ctxtree._support import progress
from ctxtree._support.arrays import Floats, Indices
from ctxtree._support.checks import check_flag, check_number, check_random_state
from ctxtree._support.state import State, expect, stored_array, stored_as, stored_bounds
from ctxtree._support.wording import option
from ctxtree.counting.windows import counted_positions, refuse_short
from ctxtree.data.alphabet import Special, gathered
from ctxtree.data.settling import fit_alphabet
from ctxtree.data.stretches import symbols_of
from ctxtree.errors import InputError
from ctxtree.estimator import SequenceEstimator
from ctxtree.events.oddities import SURPRISE_WEIGHTS, Oddities, oddities_of, profiles_of
from ctxtree.models.likeliest import likeliest
from ctxtree.models.smoothed.model import SmoothedTree

_FOLDS = 10


class Finding(NamedTuple):
    """`reason` is "order", "early end", "late end" or "counts". `position` counts from 0."""

    anomaly: bool
    p_value: float
    position: int
    symbol: Hashable
    expected: Hashable
    reason: str


@stored_as("AnomalyDetector")
class AnomalyDetector(OutlierMixin, SequenceEstimator):  # type: ignore[misc]
    """Finds sequences that are unlike normal ones, at a stated rate of false alarms.

    It weighs a sequence's worst surprise, which may be an early or a late end, and how far its counts of
    symbols are from those of any normal sequence.

    Parameters
    ----------
    false_alarm : float, default=0.01
        The share of normal sequences that may raise an alarm.
    depth : int or "auto", default="auto"
        The longest context.
    alphabet : str or list, default="auto"
        The symbols: "auto", "dna", "protein", "letters", "bytes", "chars", "words", "tokens", or a list
        of them.
    end : bool, default=True
        Whether sequences are finished, so that where they end counts.
    random_state : int, Generator or None, default=0
        The seed of the folds.

    Attributes
    ----------
    alphabet_ : Alphabet
        The alphabet that was settled.
    model_ : SmoothedTree
        The model of the normal sequences.

    Examples
    --------
    >>> from ctxtree import AnomalyDetector
    >>> detector = AnomalyDetector().fit([["order", "pay", "ship"], ["order", "cancel"]] * 100)
    >>> detector.predict([["order", "cancel"], ["order", "ship"]]).tolist()
    [1, -1]
    >>> detector.findings([["order", "pay", "pay", "ship"]])[0][2:5]
    (2, 'pay', 'ship')
    """

    def __init__(
        self,
        *,
        false_alarm: float = 0.01,
        depth: int | str = "auto",
        alphabet: Any = "auto",
        end: bool = True,
        random_state: Any = 0,
    ) -> None:
        self.false_alarm = false_alarm
        self.depth = depth
        self.alphabet = alphabet
        self.end = end
        self.random_state = random_state

    def fit(self, X: Any, y: Any = None) -> Self:
        """Learn from normal sequences, and set the threshold on them as each is held out.

        Parameters
        ----------
        X : collection of sequences
            Normal ones, or mostly so. A rate of 0.01 takes about 200.
        y : None
            Ignored. It is there for scikit-learn's pipelines.

        Returns
        -------
        self
            The fitted estimator.
        """
        if (least := least_false_alarm(len(self._fit(X)))) > self.false_alarm:
            progress.log.warning(
                f"{len(self._usual)} sequences cannot hold false alarms to {self.false_alarm:g}: up to "
                f"{least:.2g} will be false"
            )
        return self

    def fit_predict(self, X: Any, y: Any = None) -> Indices:
        """Find the anomalies among the sequences themselves, each judged by the others.

        Parameters
        ----------
        X : collection of sequences
            Mostly normal ones.
        y : None
            Ignored. It is there for scikit-learn's pipelines.

        Returns
        -------
        ndarray of shape (n_items,)
            1, or -1 for an anomaly. At most the share `false_alarm` are -1.
        """
        if len(findings := self._fit(X)) * self.false_alarm < 1:
            progress.log.warning(
                f"None of {len(findings)} sequences can raise an alarm at a rate of {self.false_alarm:g}: "
                f"look at the lowest p-values, or give {option('false_alarm')} at least 1/{len(findings)}"
            )
        return _signs(findings)

    def predict(self, X: Any) -> Indices:
        """Say which sequences are anomalies.

        Parameters
        ----------
        X : collection of sequences
            New ones.

        Returns
        -------
        ndarray of shape (n_items,)
            1, or -1 for an anomaly.
        """
        return _signs(self.findings(X))

    def findings(self, X: Any = None) -> list[Finding]:
        """Say how unusual each sequence is, and where.

        Parameters
        ----------
        X : collection of sequences, optional
            The default is those that it has just been fitted to, each judged by the others.

        Returns
        -------
        list of Finding
            Named tuples of `anomaly`, `p_value`, `position`, the `symbol` there, what was `expected`, and the
            `reason`.
        """
        check_is_fitted(self)
        if X is None:
            if self._own is None:
                raise InputError("a saved detector does not keep its sequences: give X")
            return self._own
        items = self.alphabet_.encode(X := gathered(X))
        refuse_short(items, counted_positions(items, 0, "pad"), "pad")
        return self._judged(oddities_of(self.model_, self._profiles, items), X, False)

    def _fit(self, X: Any) -> list[Finding]:
        check_number("false_alarm", self.false_alarm, 0, 1, exclusive=True)
        random = check_random_state(self.random_state)
        items = fit_alphabet(X := gathered(X), self.alphabet, end=check_flag("end", self.end))
        refuse_short(items, counted_positions(items, 0, "pad"), "pad")
        if len(items) < 2:
            raise InputError(
                f"one sequence is too few to tell what is normal; cut a long one up with {option('chunk')}"
            )
        model = SmoothedTree(depth=self.depth, end=self.end, random_state=int(random.integers(2**31))).fit(
            items
        )
        tests, parts = np.array_split(random.permutation(len(items)), min(_FOLDS, len(items))), []
        for test in tests:
            rest = items.take(np.setdiff1d(np.arange(len(items)), test))
            parts.append(
                oddities_of(
                    clone(model).set_params(depth=model.depth_).fit(rest),
                    profiles_of(rest, random),
                    items.take(test),
                )
            )
        held_out = Oddities(
            *(np.concatenate(own)[np.concatenate(tests).argsort()] for own in zip(*parts, strict=True))
        )
        self.model_, self.alphabet_, self._profiles, self._usual = (
            model,
            items.alphabet,
            profiles_of(items, random),
            held_out.values,
        )
        self._own: list[Finding] | None = self._judged(held_out, X, True)
        return self._own

    def _judged(self, odd: Oddities, X: Any, are_own: bool) -> list[Finding]:
        """The lesser tail decides, and the greater breaks its ties."""
        usual, tails, n = _tails(self._usual, self._usual), _tails(odd.values, self._usual), len(self._usual)
        ranks = [own.min(axis=1) + own.max(axis=1) / (n + 1) for own in (usual, tails)]
        p_values = (np.searchsorted(np.sort(ranks[0]), ranks[1], side="right") + (not are_own)) / (
            n + (not are_own)
        )
        alarms = p_values <= (self.false_alarm if are_own else max(self.false_alarm, 1 / (n + 1)))
        symbols, findings = self.alphabet_.symbols, []
        for item, (position, came, expected, place, counted, count, usual_count) in enumerate(
            odd.details.tolist()
        ):
            if tails[item, 1] < tails[item, 0] and (
                tails[item, 0] > max(self.false_alarm * n, 1) or not alarms[item]
            ):
                what: tuple[int, Any, Any, str] = (
                    place,
                    symbols[counted],
                    f"{usual_count} of these, not {count}",
                    "counts",
                )
            else:
                what = position, symbols[came], symbols[expected], _reason(symbols[came], symbols[expected])
            spelled = (
                symbols_of(X, item, what[0], what[0] + 1, self.alphabet_) if what[1] is Special.UNSEEN else []
            )
            findings.append(
                Finding(
                    bool(alarms[item]),
                    float(p_values[item]),
                    what[0],
                    spelled[0] if spelled else what[1],
                    *what[2:],
                )
            )
        return findings

    def _state(self) -> State:
        profiles = self._profiles
        arrays = profiles.data, profiles.indices.astype(np.int64), profiles.indptr.astype(np.int64)
        return {"model": self.model_, "usual": self._usual, "profiles": arrays}

    def _restore(self, state: State) -> None:
        expect(
            isinstance(model := state["model"], SmoothedTree) and hasattr(model, "alphabet_"),
            "it has no model",
        )
        check_number("false_alarm", self.false_alarm, 0, 1, exclusive=True)
        self.model_, self.alphabet_, self._own = model, model.alphabet_, None
        self._usual, (roots, columns, bounds) = (
            stored_array(state["usual"], np.float64, (None, 2), 0),
            state["profiles"],
        )
        columns = stored_array(columns, np.int64, (None,), 0, len(model.alphabet_) - 1)
        arrays = (
            stored_array(roots, np.float64, columns.shape, 0, 1e6),
            columns,
            stored_bounds(bounds, len(columns)),
        )
        expect(len(self._usual) and len(bounds) > 1, "it has no normal sequences")
        self._profiles = sparse.csr_array(arrays, (len(bounds) - 1, len(model.alphabet_)))


def least_false_alarm(n_normal: int) -> float:
    """The lowest rate that can be held, since a new item can set a record in either of the two oddities."""
    return 2 / (n_normal + 1)


def running_alarms(
    detector: AnomalyDetector, events: Iterable[tuple[str, Any]]
) -> Iterator[tuple[str, Finding]]:
    """Each event that makes its case more surprising than nearly all normal ones. None ends a case."""
    model, alphabet, usual = detector.model_, detector.alphabet_, detector._usual[:, 0]
    rate = max(detector.false_alarm, 1 / (1 + len(usual)))
    cases: dict[str, tuple[int, list[Any], Floats]] = {}
    for case, symbol in events:
        position, history, worst = cases.pop(case, (0, [], np.zeros(len(SURPRISE_WEIGHTS))))
        if symbol is None and not (alphabet.end and position):
            continue
        code = len(alphabet) - 1 if symbol is None else alphabet.encode([[symbol]]).codes[0]
        chances = model.predict_proba([history])
        worst = -np.sort(-np.append(worst[:-1], -np.log(chances[0, code]) if code >= 0 else 0))
        p_value = float(1 + (usual >= worst @ SURPRISE_WEIGHTS - 1e-5).sum()) / (1 + len(usual))
        if symbol is not None:  # what has raised an alarm does not count towards another
            cases[case] = position + 1, [*history, symbol][-max(model.depth_, 1) :], worst * (p_value > rate)
        if code >= 0 and p_value <= rate:
            came, expected = Special.END if symbol is None else symbol, likeliest(chances, alphabet)[0]
            yield case, Finding(True, p_value, position, came, expected, _reason(came, expected))


def _reason(came: Hashable, expected: Hashable) -> str:
    return "early end" if came is Special.END else "late end" if expected is Special.END else "order"


def _tails(values: Floats, usual: Floats) -> Floats:
    """How many of the usual values are as large."""
    return np.column_stack(
        [
            len(usual) - np.searchsorted(np.sort(known), own)
            for own, known in zip(values.T, usual.T, strict=True)
        ]
    ).astype(float)


def _signs(findings: list[Finding]) -> Indices:
    return np.array([-1 if own.anomaly else 1 for own in findings])
