"""The search of proteins and DNA: seeds find diagonals, and the best of those are extended with gaps."""
