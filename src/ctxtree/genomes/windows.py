"""The score of a window, and the tracks that a scan gives."""

from dataclasses import dataclass
from typing import Self

from ctxtree._support import progress
from ctxtree._support.arrays import Floats, Indices
from ctxtree._support.checks import check_integer
from ctxtree._support.limits import MAX_RECORD_LENGTH
from ctxtree._support.types import Label
from ctxtree._support.wording import option
from ctxtree.data.alphabet import Encoded
from ctxtree.errors import InputError
from ctxtree.explanation.classes import class_number, positive_class, predictor_in, where_possible
from ctxtree.scoring.predictor import ClassPredictor, Predictor, ValuePredictor


@dataclass(frozen=True, eq=False)
class Track:
    """Consecutive windows, or peaks, of one sequence. Positions count from 0, and a stop is left out.

    Attributes
    ----------
    id : str
        The name of the sequence.
    starts, stops : ndarray of int
        Those of each window or peak.
    scores : ndarray
        The log-odds of the class, or a regressor's value; NaN where over half of a window is ambiguous.
    middles : ndarray of shape (n, 2)
        The start and stop of the stretch that each window stands for. These do not overlap.
    summits : ndarray of int, or None
        For peaks at a false discovery rate, the position on which each one's score depends most.
    q_values : ndarray, or None
        For those peaks, the lowest false discovery rate at which each would be called.
    """

    id: str
    starts: Indices
    stops: Indices
    scores: Floats
    middles: Indices
    summits: Indices | None = None
    q_values: Floats | None = None


@dataclass(frozen=True)
class WindowScore:
    """The score of one class, in windows of one length."""

    predictor: Predictor
    number: int
    window: int

    @classmethod
    def of(cls, model: object, label: Label, window: int | None) -> Self:
        predictor = predictor_in(model)
        number = positive_class(predictor) if label is None else class_number(predictor, label)
        if window is None:
            if not isinstance(predictor, ClassPredictor) or predictor.held_out is None:
                raise InputError(
                    f"give {option('window')}, such as the length of the model's training sequences"
                )
            window = predictor.held_out.usual_length
            progress.log.info(
                f"Window: {window:,}, as long as the training items (change it with {option('window')})"
            )
        return cls(predictor, number, check_integer("window", window, 1, MAX_RECORD_LENGTH))

    def __call__(self, items: Encoded) -> Floats:
        if isinstance(self.predictor, ClassPredictor):
            return where_possible(self.predictor.log_odds, items, len(self.predictor.classes))[:, self.number]
        if not isinstance(self.predictor, ValuePredictor):
            n_outcomes = len(self.predictor.outcomes)
            return where_possible(self.predictor.outcome_scores, items, n_outcomes)[:, self.number]
        values = where_possible(self.predictor.scores, items, 1)[:, 0]
        return values if self.predictor.outcomes[self.number] == "higher" else -values
