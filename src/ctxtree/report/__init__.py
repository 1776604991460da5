"""Figures and offline HTML pages. Every report has `figures`, `save_figures`, `html` and `save`."""

from ctxtree.report.clustering import ClusteringReport
from ctxtree.report.differences import DifferenceReport
from ctxtree.report.evaluation import EvaluationReport
from ctxtree.report.explanation import ExplanationReport, ProfileReport
from ctxtree.report.motifs import MotifReport, SubstitutionReport
from ctxtree.report.segmentation import SegmentationReport
from ctxtree.report.verification import VerificationReport

__all__ = [
    "ClusteringReport",
    "DifferenceReport",
    "EvaluationReport",
    "ExplanationReport",
    "MotifReport",
    "ProfileReport",
    "SegmentationReport",
    "SubstitutionReport",
    "VerificationReport",
]
