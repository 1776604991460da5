"""How common each record is, which decides the one that stands for its cluster."""

import os
import re
from collections.abc import Mapping, Sequence

import numpy as np

from ctxtree._support import progress
from ctxtree._support.arrays import Floats
from ctxtree.data.dataset import Dataset
from ctxtree.errors import InputError
from ctxtree.io.reader import read_batches

_SIZE = re.compile(r"(?:^|[;\s])size=([0-9]{1,18})(?=$|[;\s#])")  # "#" numbers a repeated id


def abundances(
    data: Dataset, inputs: Sequence[str] = (), settings: Mapping[str, object] | None = None
) -> Floats | None:
    """The weights, or else each record's `size=N`, if every record has one.

    An id ends at a header's first space. To look past that, give the files and the settings of `read`.
    """
    if data.weights is not None:
        return np.array(data.weights, np.float64)
    sizes = [float(found[1]) for found in map(_SIZE.search, data.ids) if found]
    if sizes and len(sizes) == len(data):
        return np.array(sizes)
    can_read_again = all(os.path.isfile(path) or os.path.isdir(path) for path in inputs)
    if not (data.molecular and inputs and can_read_again):
        return None
    size_of: dict[str, float] = {}
    try:
        with progress.quietly():
            for batch in read_batches(inputs, batch_symbols=2**22, **{**(settings or {}), "weights": "size"}):
                size_of.update(zip(batch.ids, batch.weights or (), strict=True))
    except InputError:  # at the first record that has no size
        return None
    return np.array([size_of[name] for name in data.ids])
