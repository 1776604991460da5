"""The scikit-learn faces of a Predictor."""
