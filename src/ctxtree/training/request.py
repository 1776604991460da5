"""What a user's settings ask of a fit."""

from dataclasses import dataclass

from ctxtree.kernel.combinations import Kernel
from ctxtree.models.base import TreeModel

AUTO, LINEAR, SVM, GENERATIVE = "auto", "linear", "svm", "generative"
METHODS = (AUTO, LINEAR, SVM, GENERATIVE)
STYLE = "style"
CHAINS = "chains"  # the recipe of a Markov chain for each class
CUSTOM = "custom"  # the name of the recipe where the user gave the kernel or the model


@dataclass(frozen=True, kw_only=True)
class Request:
    method: str  # the one that all the settings imply
    recipe: str | None
    start: str
    both_strands: bool | None  # None to let validation decide
    kernel: Kernel | None = None
    model: TreeModel | None = None
    penalty: float | None = None
    C: float | None = None
    weighs_items: bool = False
    lineage: bool = False
    searches_depth: bool = False
