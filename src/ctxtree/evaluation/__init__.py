"""Measuring a classifier, a regressor or a model on items that it has not seen."""
