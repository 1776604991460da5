"""The scikit-learn face of the Gaussian on vectors of cells."""

from collections.abc import Sequence

from ctxtree._support.state import stored_as
from ctxtree._support.types import AlphabetSetting
from ctxtree.features.parts import Part
from ctxtree.kernel.combinations import Kernel
from ctxtree.kernel.definitions.gaussian import CellGaussianDefinition


@stored_as("CellGaussian")
class CellGaussian(Kernel):
    """exp(-gamma * squared distance). Recipes make it, and users meet it only as `kernel_`."""

    _definition_class = CellGaussianDefinition

    def __init__(
        self,
        parts: Sequence[Part],
        gamma: float = 1.0,
        *,
        alphabet: AlphabetSetting = "auto",
        end: bool = False,
        n_jobs: int | None = -1,
    ) -> None:
        self.parts = parts
        self.gamma = gamma
        self.alphabet = alphabet
        self.end = end
        self.n_jobs = n_jobs
