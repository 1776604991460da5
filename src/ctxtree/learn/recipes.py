"""The few kernels and models worth trying for each kind of data."""

from typing import Any

from ctxtree.encoded import Encoded
from ctxtree.kernel.estimator import ContextTreeKernel
from ctxtree.models.smoothed import SmoothedTree


def recipes_for(items: Encoded, start: str) -> dict[str, Any]:
    return {
        "contexts": ContextTreeKernel(depth=3, epsilon=0.9, start=start),
        "generative": SmoothedTree(start=start, end=items.alphabet.end),
    }
