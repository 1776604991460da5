"""The contexts and positions behind a classifier's decisions."""
