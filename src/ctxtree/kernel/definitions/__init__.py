"""Each kernel's settings and arithmetic, with no scikit-learn. The modules above are their estimators."""
