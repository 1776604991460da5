"""Names for what users pass in, and for values of libraries that have no types.

Users' collections come from pandas, Polars, Biopython and NumPy, which share no base class. So these are
`Any` to a type checker, and each is checked where it is first read.
"""

import os
from collections.abc import Hashable, Iterable
from typing import Any, TypeAlias

import numpy as np

# X: strings, bytes, lists of tokens, records or SequenceSets, in a list, an array, a column or a Dataset.
Sequences: TypeAlias = Any
# One string, bytes, list of tokens, record or SequenceSet.
OneSequence: TypeAlias = Any
# y, groups or weights: a value for each item, in a list, an array or a column.
Column: TypeAlias = Any
# A class's name: a string, bytes or a whole number.
Label: TypeAlias = Any
# A CSR or CSC array of SciPy's.
SparseMatrix: TypeAlias = Any

AlphabetSetting: TypeAlias = str | Iterable[Hashable]
Seed: TypeAlias = int | np.random.Generator | np.random.RandomState | None
FilePath: TypeAlias = str | os.PathLike[str]
