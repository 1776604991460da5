"""How deep a classifier's lineage for each item can be trusted."""

from ctxtree._support.arrays import Array, Floats
from ctxtree.data.alphabet import Encoded
from ctxtree.decisions.lineage import Lineages
from ctxtree.scoring.calibration import Calibration, by_class
from ctxtree.scoring.likeness import judged
from ctxtree.scoring.weighted import WeightedSum


def sure_lineages(
    lineages: Lineages,
    scorer: WeightedSum,
    calibration: Calibration,
    items: Encoded,
    confidence: float,
    n_jobs: int | None,
) -> tuple[Array, Floats]:
    items, scores, likeness = judged(scorer, items, n_jobs)
    logs = calibration.log_probabilities(scores)
    confidences = lineages.confidences(logs, by_class(scores), likeness, items.lengths)
    return lineages.cut(logs.argmax(axis=1), confidences, confidence)
