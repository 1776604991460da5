"""Sums, products and whole powers of kernels, all of which are positive definite again."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from ctxtree._support.arrays import Floats
from ctxtree._support.checks import check_flag, check_integer, check_number
from ctxtree._support.state import stored_as
from ctxtree.counting.views import View
from ctxtree.data.alphabet import Alphabet, Encoded
from ctxtree.errors import InputError, InputTypeError
from ctxtree.kernel.base import KernelTransformer
from ctxtree.kernel.measure import BlockKernel


class Kernel(KernelTransformer):
    """A kernel that combines with others by `+`, `*` and `**`."""

    def __add__(self, other: Any) -> "Kernel":
        if not isinstance(other, Kernel):
            return NotImplemented
        left, right = (k if isinstance(k, KernelSum) else KernelSum([k]) for k in (self, other))
        weights = left._weights() + right._weights()
        return KernelSum([*left.kernels, *right.kernels], weights=weights, n_jobs=self.n_jobs)

    def __radd__(self, other: Any) -> "Kernel":
        return self if other == 0 else NotImplemented  # lets sum() start

    def __mul__(self, other: Any) -> "Kernel":
        if isinstance(other, Kernel):
            left, right = (k if isinstance(k, KernelProduct) else KernelProduct([k]) for k in (self, other))
            powers = left._powers() + right._powers()
            return KernelProduct([*left.kernels, *right.kernels], powers=powers, n_jobs=self.n_jobs)
        factor = check_number("a weight", other, 0, exclusive=True)
        terms = self if isinstance(self, KernelSum) else KernelSum([self])
        return KernelSum(terms.kernels, weights=[factor * w for w in terms._weights()], n_jobs=self.n_jobs)

    __rmul__ = __mul__

    def __pow__(self, exponent: int) -> "Kernel":
        power = KernelProduct([self], powers=[exponent], n_jobs=self.n_jobs)
        power._powers()
        return power


class _Combination(Kernel):
    kernels: Sequence[Kernel]

    def _parts(self) -> Sequence[Kernel]:
        valid = isinstance(self.kernels, Sequence) and all(isinstance(k, Kernel) for k in self.kernels)
        if not valid or not self.kernels:
            raise InputTypeError(f"kernels must be a list of ctxtree kernels, not {self.kernels!r:.60}")
        return self.kernels

    def get_params(self, deep: bool = True) -> dict[str, Any]:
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
        for number, part in enumerate(
            self.kernels if deep and isinstance(self.kernels, list | tuple) else ()
        ):
            own = part.get_params() if isinstance(part, Kernel) else {}
            settings |= {f"kernels__{number}__{name}": value for name, value in own.items()}
        return settings

    def set_params(self, **settings: Any) -> Self:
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
            _, number, own = name.split("__", 2)
            self.kernels[int(number)].set_params(**{own: value})
        return self

    def _one_each(self, name: str, values: Any) -> list[Any]:
        if values is not None and np.shape(values) != (len(self._parts()),):
            raise InputError(f"{name} must hold one number for each of the {len(self.kernels)} kernels")
        return [1] * len(self._parts()) if values is None else list(values)

    @property
    def alphabet(self) -> Any:
        """The setting that the parts share."""
        settings = (kernel.alphabet for kernel in self._parts())
        chosen = [s if isinstance(s, str | Alphabet) else list(s) for s in settings]
        chosen = [setting for setting in chosen if setting != "auto"]
        if any(setting != chosen[0] for setting in chosen):
            raise InputError("combined kernels must share one alphabet=; use groups= to coarsen it for some")
        return chosen[0] if chosen else "auto"

    @property
    def end(self) -> bool:  # type: ignore[override]
        """The setting that the parts share."""
        if len(settings := {check_flag("end", kernel.end) for kernel in self._parts()}) > 1:
            raise InputError("combined kernels must share one end=")
        return settings.pop()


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

    def __init__(
        self, kernels: Sequence[Kernel], *, weights: Sequence[float] | None = None, n_jobs: int | None = -1
    ) -> None:
        self.kernels = kernels
        self.weights = weights
        self.n_jobs = n_jobs

    def _weights(self) -> list[float]:
        return [
            check_number("a weight", w, 0, exclusive=True) for w in self._one_each("weights", self.weights)
        ]

    def _bound_to(self, alphabet: Alphabet) -> BlockKernel:
        return _BlockSum([kernel._bound_to(alphabet) for kernel in self._parts()], self._weights())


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

    def __init__(
        self, kernels: Sequence[Kernel], *, powers: Sequence[int] | None = None, n_jobs: int | None = -1
    ) -> None:
        self.kernels = kernels
        self.powers = powers
        self.n_jobs = n_jobs

    def _powers(self) -> list[int]:
        name = "a kernel's power (others need not be positive definite)"
        return [check_integer(name, power, 1) for power in self._one_each("powers", self.powers)]

    def _bound_to(self, alphabet: Alphabet) -> BlockKernel:
        return _BlockProduct([kernel._bound_to(alphabet) for kernel in self._parts()], self._powers())


@dataclass(frozen=True, eq=False)
class _BlockCombination(BlockKernel):
    parts: Sequence[BlockKernel]
    numbers: Sequence[float]

    def views(self) -> Iterator[View]:
        for part in self.parts:
            yield from part.views()

    def prepare(self, items: Encoded) -> list[Any]:
        return [part.prepare(items) for part in self.parts]

    def work(self, items: Encoded) -> Floats:
        return np.asarray(np.sum([part.work(items) for part in self.parts], axis=0))

    def _each(self, rows: Any, columns: Any) -> Iterator[tuple[BlockKernel, float, Any, Any]]:
        return zip(self.parts, self.numbers, rows, columns, strict=True)


class _BlockSum(_BlockCombination):
    def cosine(self, rows: Any, columns: Any) -> Floats:
        total = sum(weight * part.cosine(x, y) for part, weight, x, y in self._each(rows, columns))
        return np.divide(total, sum(self.numbers))

    def log_kernel(self, rows: Any, columns: Any) -> Floats:
        logs = [np.log(weight) + part.log_cosine(x, y) for part, weight, x, y in self._each(rows, columns)]
        return np.asarray(np.logaddexp.reduce(logs))

    def log_cosine(self, rows: Any, columns: Any) -> Floats:
        return self.log_kernel(rows, columns) - float(np.log(sum(self.numbers)))


class _BlockProduct(_BlockCombination):
    def log_cosine(self, rows: Any, columns: Any) -> Floats:
        return np.asarray(
            sum(power * part.log_cosine(x, y) for part, power, x, y in self._each(rows, columns))
        )

    def log_kernel(self, rows: Any, columns: Any) -> Floats:
        return np.asarray(
            sum(power * part.log_kernel(x, y) for part, power, x, y in self._each(rows, columns))
        )
