"""AnomalyDetector."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Self

import numpy as np
from scipy import sparse
from sklearn.base import OutlierMixin, clone
from sklearn.exceptions import NotFittedError
from sklearn.utils.validation import check_is_fitted

from ctxtree._support import progress
from ctxtree._support.arrays import Floats, Indices, bounds_of
from ctxtree._support.checks import check_flag, check_number, check_random_state
from ctxtree._support.state import State, expect, stored_array, stored_as, stored_bounds
from ctxtree._support.threads import check_n_jobs, map_threads
from ctxtree._support.types import AlphabetSetting, Seed, Sequences, SparseMatrix
from ctxtree._support.wording import option
from ctxtree.counting.windows import counted_positions, refuse_short
from ctxtree.data.alphabet import Encoded, gathered
from ctxtree.data.dataset import Dataset
from ctxtree.data.settling import fit_alphabet
from ctxtree.data.splits import group_codes, held_out, plain_folds
from ctxtree.errors import InputError, ModelFileError
from ctxtree.estimator import SequenceEstimator
from ctxtree.events.anomaly_scores import LENGTH, MEAN, AnomalyScores, Surprises, distinct_profiles
from ctxtree.events.cusums import Cusums
from ctxtree.events.findings import Finding, findings_of, least_false_alarm
from ctxtree.events.norms import Norms, TwoScoreNorms
from ctxtree.models.smoothed.model import SmoothedTree

_N_FOLDS = 10
_LARGEST_GROUP = 0.9  # as a share of the items. Holding out a larger one would leave too little to learn from
_LARGEST_ROOT = 1e6  # of a count in a stored profile
_LARGEST_SCORE = 1e15  # that is stored, so that its square is finite


@stored_as("AnomalyDetector")
class AnomalyDetector(OutlierMixin, SequenceEstimator):  # type: ignore[misc]
    """Finds sequences that are unlike normal ones, at a stated rate of false alarms.

    It finds one odd step, which may be an early or a late end; a sequence that is a little odd throughout;
    and counts of symbols that no normal sequence has. Each is judged among normal sequences of like length.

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
    n_jobs : int or None, default=-1
        The number of threads that fit the folds. -1 is all cores.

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
        alphabet: AlphabetSetting = "auto",
        end: bool = True,
        random_state: Seed = 0,
        n_jobs: int | None = -1,
    ) -> None:
        self.false_alarm = false_alarm
        self.depth = depth
        self.alphabet = alphabet
        self.end = end
        self.random_state = random_state
        self.n_jobs = n_jobs

    def fit(self, X: Sequences, y: object = None) -> Self:
        """Learn from normal sequences, and set the threshold on them as each is held out.

        Parameters
        ----------
        X : collection of sequences
            Normal ones, or mostly so. A rate of 0.01 takes about 200.
            The groups of a Dataset are held out whole.
        y : None
            Ignored. It is there for scikit-learn's pipelines.

        Returns
        -------
        self
            The fitted estimator.
        """
        n_normal = len(self._fit(X))
        least = least_false_alarm(n_normal)
        if least > self.false_alarm:
            progress.log.warning(
                f"{n_normal} sequences cannot hold false alarms to {self.false_alarm:g}: up to "
                f"{least:.2g} will be false"
            )
        return self

    def fit_predict(self, X: Sequences, y: object = None) -> Indices:
        """Find the anomalies among the sequences themselves, each judged by the others.

        Parameters
        ----------
        X : collection of sequences
            Mostly normal ones. Those in a group of a Dataset are judged by the other groups.
        y : None
            Ignored. It is there for scikit-learn's pipelines.

        Returns
        -------
        ndarray of shape (n_items,)
            1, or -1 for an anomaly. At most the share `false_alarm` are -1.
        """
        findings = self._fit(X)
        if len(findings) * self.false_alarm < 1:
            progress.log.warning(
                f"None of {len(findings)} sequences can raise an alarm at a rate of {self.false_alarm:g}: "
                f"look at the lowest p-values, or give {option('false_alarm')} at least 1/{len(findings)}"
            )
        return _signs(findings)

    def predict(self, X: Sequences) -> Indices:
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

    def findings(self, X: Sequences = None) -> list[Finding]:
        """Say how unusual each sequence is, and where.

        Parameters
        ----------
        X : collection of sequences, optional
            The default is those that it has just been fitted to, each judged by the others.

        Returns
        -------
        list of Finding
            Named tuples of `anomaly`, `p_value`, `position`, the `symbol` there, the symbol that was
            `expected`, the `reason`, the `kind` ("step", "sustained" or "counts"), and a `detail` in words.
        """
        check_is_fitted(self)
        if X is None:
            if self._training_findings is None:
                raise InputError("a saved detector does not keep its sequences: give X")
            return self._training_findings
        given = gathered(X)
        items = self.alphabet_.encode(given)
        refuse_short(items, counted_positions(items, 0, "pad"), "pad")
        scores = AnomalyScores.of(items, Surprises.of(items, self.model_), self._profiles)
        return findings_of(given, self.alphabet_, scores, self._norms, self.false_alarm, among_them=False)

    def _fit(self, X: Sequences) -> list[Finding]:
        self._check_settings()
        random = check_random_state(self.random_state)
        given = gathered(X)
        items = fit_alphabet(given, self.alphabet, end=check_flag("end", self.end))
        refuse_short(items, counted_positions(items, 0, "pad"), "pad")
        if len(items) < 2:
            raise InputError(
                f"one sequence is too few to tell what is normal; cut a long one up with {option('chunk')}"
            )
        model = SmoothedTree(depth=self.depth, end=self.end, random_state=int(random.integers(2**31)))
        model.fit(items)
        groups = _groups_to_hold_out(X, len(items))
        scores, cusums = _held_out_scores(model, items, groups, random, self.n_jobs)
        norms = Norms(scores.values)
        findings = findings_of(given, items.alphabet, scores, norms, self.false_alarm, among_them=True)
        self.model_ = model
        self.alphabet_ = items.alphabet
        self._profiles = distinct_profiles(items, random)
        self._norms: Norms | TwoScoreNorms = norms
        self._cusums: Cusums | None = cusums
        self._training_findings: list[Finding] | None = findings
        return findings

    def _check_settings(self) -> None:
        check_number("false_alarm", self.false_alarm, 0, 1, exclusive=True)
        check_n_jobs(self.n_jobs)

    def _state(self) -> State:
        profiles = self._profiles
        arrays = (profiles.data, profiles.indices.astype(np.int64), profiles.indptr.astype(np.int64))
        held_out = self._norms.held_out
        sustained = None
        if self._cusums is not None:
            sustained = (held_out[:, MEAN:].copy(), self._cusums.peaks, self._cusums.allowance)
        usual = held_out[:, :MEAN].copy()
        return {"model": self.model_, "usual": usual, "profiles": arrays, "sustained": sustained}

    def _restore(self, state: State) -> None:
        model = state["model"]
        expect(isinstance(model, SmoothedTree), "it has no model")
        try:
            check_is_fitted(model)
        except NotFittedError:
            raise ModelFileError("it has no model") from None
        self._check_settings()
        self.model_ = model
        self.alphabet_ = model.alphabet_
        self._training_findings = None
        self._norms, self._cusums = _stored_norms(state)
        roots, columns, bounds = state["profiles"]
        n_symbols = len(model.alphabet_)
        columns = stored_array(columns, np.int64, (None,), 0, n_symbols - 1)
        roots = stored_array(roots, np.float64, columns.shape, 0, _LARGEST_ROOT)
        bounds = stored_bounds(bounds, len(columns))
        expect(len(bounds) > 1, "it has no normal sequences")
        self._profiles = sparse.csr_array((roots, columns, bounds), (len(bounds) - 1, n_symbols))


def _stored_norms(state: State) -> tuple[Norms | TwoScoreNorms, Cusums | None]:
    usual = stored_array(state["usual"], np.float64, (None, 2), 0, _LARGEST_SCORE)
    expect(len(usual), "it has no normal sequences")
    if state["sustained"] is None:
        return TwoScoreNorms(usual), None
    means_and_lengths, peaks, allowance = state["sustained"]
    means_and_lengths = stored_array(means_and_lengths, np.float64, usual.shape, 0, _LARGEST_SCORE)
    peaks = stored_array(peaks, np.float64, (len(usual),), 0, _LARGEST_SCORE)
    expect(isinstance(allowance, float) and 0 <= allowance <= _LARGEST_SCORE, "its allowance is no surprisal")
    held_out = np.column_stack([usual, means_and_lengths])
    expect(held_out[:, LENGTH].min() >= 1, "it has an empty normal sequence")
    return Norms(held_out), Cusums(allowance, peaks)


def _groups_to_hold_out(X: Sequences, n_items: int) -> Indices:
    """The groups of a Dataset. Copies are not joined, since a repeated trace is what is normal in a log."""
    groups = group_codes(X.groups if isinstance(X, Dataset) else None, n_items)
    sizes = np.bincount(groups)
    if sizes.max() <= _LARGEST_GROUP * n_items:
        return groups
    progress.log.info(
        f"One file or group has {sizes.max():,} of the {n_items:,} sequences, so they are held out one by one"
    )
    singles = len(sizes) + np.arange(n_items)
    return np.where(groups == sizes.argmax(), singles, groups)


def _held_out_scores(
    model: SmoothedTree, items: Encoded, groups: Indices, random: np.random.Generator, n_jobs: int | None
) -> tuple[AnomalyScores, Cusums]:
    """The scores of each item against the folds that it is not in."""
    folds = plain_folds(groups, _N_FOLDS, random)

    def jobs() -> Iterator[tuple[Indices, Indices, SparseMatrix]]:
        # Profiles are drawn here, in order, so that the result does not depend on the threads.
        for train, test in folds:
            yield train, test, distinct_profiles(items.take(train), random)

    def score(job: tuple[Indices, Indices, SparseMatrix]) -> tuple[AnomalyScores, Floats]:
        train, test, profiles = job
        fold_model = clone(model).set_params(depth=model.depth_).fit(items.take(train))
        tested = items.take(test)
        surprises = Surprises.of(tested, fold_model)
        return AnomalyScores.of(tested, surprises, profiles), surprises.surprisals

    parts, surprisals = zip(*map_threads(score, jobs(), n_jobs), strict=True)
    rows = held_out(folds)
    cusums = Cusums.of(np.concatenate(surprisals), bounds_of(counted_positions(items, 0, "pad")[rows]))
    in_order = replace(cusums, peaks=cusums.peaks[np.argsort(rows)])
    return AnomalyScores.merged(list(parts), rows), in_order


def _signs(findings: list[Finding]) -> Indices:
    return np.array([-1 if finding.anomaly else 1 for finding in findings])
