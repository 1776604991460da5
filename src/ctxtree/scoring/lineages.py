"""How deep a classifier's lineage for each item can be trusted."""

from ctxtree._support.arrays import Array, Floats
from ctxtree.data.alphabet import Encoded
from ctxtree.decisions.lineage import Lineages
from ctxtree.decisions.nearest_lineages import NearestLineages
from ctxtree.scoring.calibration import Calibration, by_class
from ctxtree.scoring.likeness import judged
from ctxtree.scoring.weighted import WeightedSum


def sure_lineages(
    lineages: Lineages | NearestLineages,
    scorer: WeightedSum,
    calibration: Calibration,
    items: Encoded,
    confidence: float,
    n_jobs: int | None,
) -> tuple[Array, Floats]:
    if isinstance(lineages, NearestLineages):
        return lineages.named(items, confidence, n_jobs)
    items, scores, likeness = judged(scorer, items, n_jobs)
    logs = calibration.log_probabilities(scores)
    return lineages.named(logs, by_class(scores), likeness, items.lengths, confidence)
