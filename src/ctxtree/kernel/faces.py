"""From a kernel as users hold it, a scikit-learn estimator, to its definition, and back."""

from copy import deepcopy

from ctxtree.kernel.combinations import Kernel, KernelProduct, KernelSum
from ctxtree.kernel.definition import KernelDefinition
from ctxtree.kernel.definitions.combinations import CombinationDefinition
from ctxtree.kernel.entropy import EntropyKernel
from ctxtree.kernel.gaussian import CellGaussian
from ctxtree.kernel.overlap import TreeOverlapKernel
from ctxtree.kernel.weighting import ContextTreeKernel

_FACES: list[type[Kernel]] = [
    ContextTreeKernel,
    TreeOverlapKernel,
    EntropyKernel,
    CellGaussian,
    KernelSum,
    KernelProduct,
]
_FACE_OF = {face._definition_class: face for face in _FACES}


def definition_of(kernel: Kernel | KernelDefinition) -> KernelDefinition:
    """A kernel's settings as they are now. Later changes to it, or to its lists, do not reach them."""
    if isinstance(kernel, KernelDefinition):
        return kernel
    return deepcopy(kernel._definition())


def kernel_of(definition: KernelDefinition) -> Kernel:
    """A new, unfitted estimator with the settings that the definition came from."""
    settings = deepcopy(definition._state())
    if isinstance(definition, CombinationDefinition):
        parts = [kernel_of(part) for part in definition.kernels]
        settings["kernels"] = tuple(parts) if isinstance(definition.kernels, tuple) else parts
    return _FACE_OF[type(definition)](**settings)
