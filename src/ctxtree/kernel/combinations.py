"""The scikit-learn faces of sums, products and whole powers of kernels, and the operators that make them."""

import re
from collections.abc import Sequence
from typing import Self

from ctxtree._support.checks import check_number
from ctxtree._support.state import stored_as
from ctxtree._support.types import AlphabetSetting
from ctxtree.data.alphabet import Alphabet
from ctxtree.data.settling import check_end
from ctxtree.errors import InputError
from ctxtree.kernel.base import KernelTransformer
from ctxtree.kernel.definition import KernelDefinition
from ctxtree.kernel.definitions.combinations import (
    KernelProductDefinition,
    KernelSumDefinition,
    check_parts,
    checked_powers,
    checked_weights,
)


class Kernel(KernelTransformer):
    """A kernel that combines with others by `+`, `*` and `**`."""

    def __add__(self, other: object) -> "Kernel":
        if not isinstance(other, Kernel):
            return NotImplemented
        left = _as_sum(self)
        right = _as_sum(other)
        weights = left._weights() + right._weights()
        return KernelSum([*left.kernels, *right.kernels], weights=weights, n_jobs=self.n_jobs)

    def __radd__(self, other: object) -> "Kernel":
        return self if other == 0 else NotImplemented  # lets sum() start

    def __mul__(self, other: "Kernel | float") -> "Kernel":
        if isinstance(other, Kernel):
            left = _as_product(self)
            right = _as_product(other)
            powers = left._powers() + right._powers()
            return KernelProduct([*left.kernels, *right.kernels], powers=powers, n_jobs=self.n_jobs)
        factor = check_number("a weight", other, 0, exclusive=True)
        terms = _as_sum(self)
        weights = [factor * weight for weight in terms._weights()]
        return KernelSum(terms.kernels, weights=weights, n_jobs=self.n_jobs)

    __rmul__ = __mul__

    def __pow__(self, exponent: int) -> "Kernel":
        checked_powers([exponent], 1)
        return KernelProduct([self], powers=[exponent], n_jobs=self.n_jobs)


class _Combination(Kernel):
    kernels: Sequence[Kernel]

    def _parts(self) -> Sequence[Kernel]:
        check_parts(self.kernels, Kernel)
        return self.kernels

    def _part_definitions(self) -> Sequence[KernelDefinition]:
        definitions = [part._definition() for part in self._parts()]
        return tuple(definitions) if isinstance(self.kernels, tuple) else definitions

    def get_params(self, deep: bool = True) -> dict[str, object]:
        """Give the settings.

        Parameters
        ----------
        deep : bool, default=True
            Include those of each part, under names such as `kernels__0__depth`.

        Returns
        -------
        dict
            The settings by name.
        """
        settings = dict(super().get_params(deep))
        if not deep or not isinstance(self.kernels, list | tuple):
            return settings
        for number, part in enumerate(self.kernels):
            if isinstance(part, Kernel):
                settings |= {f"kernels__{number}__{name}": value for name, value in part.get_params().items()}
        return settings

    def set_params(self, **settings: object) -> Self:
        """Change settings.

        Parameters
        ----------
        **settings : dict
            By the names that `get_params` gives.

        Returns
        -------
        self
            The kernel.
        """
        nested = {name: settings.pop(name) for name in list(settings) if re.match(r"kernels__\d+__", name)}
        super().set_params(**settings)
        for name, value in nested.items():
            _, number, name_in_part = name.split("__", 2)
            self.kernels[int(number)].set_params(**{name_in_part: value})
        return self

    @property
    def alphabet(self) -> AlphabetSetting | Alphabet:  # type: ignore[override]
        """The setting that the parts share."""
        settings = (kernel.alphabet for kernel in self._parts())
        chosen = [setting if isinstance(setting, str | Alphabet) else list(setting) for setting in settings]
        chosen = [setting for setting in chosen if setting != "auto"]
        if any(setting != chosen[0] for setting in chosen):
            raise InputError("combined kernels must share one alphabet=; use groups= to coarsen it for some")
        return chosen[0] if chosen else "auto"

    @property
    def end(self) -> bool | str:  # type: ignore[override]
        """The setting that the parts share."""
        settings = {check_end(kernel.end) for kernel in self._parts()}
        if True in settings and len(settings) > 1:
            raise InputError("combined kernels must share one end=")
        return False if False in settings else settings.pop()


@stored_as("KernelSum")
class KernelSum(_Combination):
    """The weighted mean of several kernels' cosines. `a + 2 * b` makes one.

    Parameters
    ----------
    kernels : list of kernels
        The parts, which share one `alphabet` and one `end`.
    weights : list of float, optional
        A positive weight for each part. The default is equal weights.
    n_jobs : int or None, default=-1
        The number of threads. -1 is all cores.

    Attributes
    ----------
    alphabet_ : Alphabet
        The alphabet that was settled. Its `symbols` are in the order of probability columns.
    items_ : Encoded
        The fitted sequences, as codes.

    Examples
    --------
    >>> from ctxtree import ContextTreeKernel
    >>> kernel = ContextTreeKernel(depth=1) + 2 * ContextTreeKernel(lags=[3])
    >>> kernel.weights
    [1.0, 2.0]
    """

    _definition_class = KernelSumDefinition

    def __init__(
        self, kernels: Sequence[Kernel], *, weights: Sequence[float] | None = None, n_jobs: int | None = -1
    ) -> None:
        self.kernels = kernels
        self.weights = weights
        self.n_jobs = n_jobs

    def _weights(self) -> list[float]:
        return checked_weights(self.weights, len(self._parts()))

    def _definition(self) -> KernelDefinition:
        return KernelSumDefinition(kernels=self._part_definitions(), weights=self.weights, n_jobs=self.n_jobs)


@stored_as("KernelProduct")
class KernelProduct(_Combination):
    """The product of kernels, each to a whole power. `a * b ** 3` makes one.

    Parameters
    ----------
    kernels : list of kernels
        The parts, which share one `alphabet` and one `end`.
    powers : list of int, optional
        A power of at least 1 for each part. The default is 1.
    n_jobs : int or None, default=-1
        The number of threads. -1 is all cores.

    Attributes
    ----------
    alphabet_ : Alphabet
        The alphabet that was settled. Its `symbols` are in the order of probability columns.
    items_ : Encoded
        The fitted sequences, as codes.

    Examples
    --------
    >>> from ctxtree import ContextTreeKernel
    >>> kernel = ContextTreeKernel(depth=1) * ContextTreeKernel(lags=[3]) ** 3
    >>> kernel.powers
    [1, 3]
    """

    _definition_class = KernelProductDefinition

    def __init__(
        self, kernels: Sequence[Kernel], *, powers: Sequence[int] | None = None, n_jobs: int | None = -1
    ) -> None:
        self.kernels = kernels
        self.powers = powers
        self.n_jobs = n_jobs

    def _powers(self) -> list[int]:
        return checked_powers(self.powers, len(self._parts()))

    def _definition(self) -> KernelDefinition:
        parts = self._part_definitions()
        return KernelProductDefinition(kernels=parts, powers=self.powers, n_jobs=self.n_jobs)


def _as_sum(kernel: Kernel) -> KernelSum:
    return kernel if isinstance(kernel, KernelSum) else KernelSum([kernel])


def _as_product(kernel: Kernel) -> KernelProduct:
    return kernel if isinstance(kernel, KernelProduct) else KernelProduct([kernel])
