"""Sums, products and whole powers of kernels, all of which are positive definite again."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import TypeAlias

import numpy as np

from ctxtree._support.arrays import Floats
from ctxtree._support.checks import check_integer, check_number
from ctxtree._support.state import stored_as
from ctxtree.counting.views import View
from ctxtree.data.alphabet import Alphabet, Encoded
from ctxtree.errors import InputError, InputTypeError
from ctxtree.kernel.definition import KernelDefinition
from ctxtree.kernel.measure import BlockKernel, BoundKernel

_Blocks: TypeAlias = list[object]  # one for each part


@dataclass(frozen=True, eq=False, kw_only=True)
class CombinationDefinition(KernelDefinition):
    kernels: Sequence[KernelDefinition]

    def _bound_parts(self, alphabet: Alphabet) -> list[BoundKernel]:
        return [kernel.bound_to(alphabet) for kernel in self.kernels]


@stored_as("KernelSumDefinition")
@dataclass(frozen=True, eq=False, kw_only=True)
class KernelSumDefinition(CombinationDefinition):
    weights: Sequence[float] | None = None

    def __post_init__(self) -> None:
        check_parts(self.kernels, KernelDefinition)
        checked_weights(self.weights, len(self.kernels))

    def bound_to(self, alphabet: Alphabet) -> BoundKernel:
        return _Sum(self._bound_parts(alphabet), checked_weights(self.weights, len(self.kernels)))


@stored_as("KernelProductDefinition")
@dataclass(frozen=True, eq=False, kw_only=True)
class KernelProductDefinition(CombinationDefinition):
    powers: Sequence[int] | None = None

    def __post_init__(self) -> None:
        check_parts(self.kernels, KernelDefinition)
        checked_powers(self.powers, len(self.kernels))

    def bound_to(self, alphabet: Alphabet) -> BoundKernel:
        return _Product(self._bound_parts(alphabet), checked_powers(self.powers, len(self.kernels)))


def check_parts(kernels: object, kind: type) -> None:
    if not (isinstance(kernels, Sequence) and kernels and all(isinstance(part, kind) for part in kernels)):
        raise InputTypeError(f"kernels must be a list of ctxtree kernels, not {kernels!r:.60}")


def checked_weights(weights: Sequence[float] | None, n_kernels: int) -> list[float]:
    listed = _one_each("weights", weights, n_kernels)
    return [check_number("a weight", weight, 0, exclusive=True) for weight in listed]


def checked_powers(powers: Sequence[int] | None, n_kernels: int) -> list[int]:
    name = "a kernel's power (others need not be positive definite)"
    return [check_integer(name, power, 1) for power in _one_each("powers", powers, n_kernels)]


def _one_each(name: str, numbers: Sequence[float] | None, n_kernels: int) -> Sequence[float]:
    if numbers is None:
        return [1] * n_kernels
    if np.shape(numbers) != (n_kernels,):
        raise InputError(f"{name} must hold one number for each of the {n_kernels} kernels")
    return numbers


@dataclass(frozen=True, eq=False)
class _Combination(BlockKernel[_Blocks]):
    parts: Sequence[BoundKernel]
    numbers: Sequence[float]  # weights or powers

    def views(self) -> Iterator[View]:
        for part in self.parts:
            yield from part.views()

    def prepare(self, items: Encoded) -> _Blocks:
        return [part.prepare(items) for part in self.parts]

    def work(self, items: Encoded) -> Floats:
        return np.asarray(np.sum([part.work(items) for part in self.parts], axis=0))

    def _each(self, rows: _Blocks, columns: _Blocks) -> Iterator[tuple[BoundKernel, float, object, object]]:
        return zip(self.parts, self.numbers, rows, columns, strict=True)


class _Sum(_Combination):
    def cosine(self, rows: _Blocks, columns: _Blocks) -> Floats:
        total = sum(weight * part.cosine(x, y) for part, weight, x, y in self._each(rows, columns))
        return np.divide(total, sum(self.numbers))

    def log_kernel(self, rows: _Blocks, columns: _Blocks) -> Floats:
        logs = [np.log(weight) + part.log_cosine(x, y) for part, weight, x, y in self._each(rows, columns)]
        return np.asarray(np.logaddexp.reduce(logs))

    def log_cosine(self, rows: _Blocks, columns: _Blocks) -> Floats:
        return self.log_kernel(rows, columns) - float(np.log(sum(self.numbers)))


class _Product(_Combination):
    def log_cosine(self, rows: _Blocks, columns: _Blocks) -> Floats:
        logs = (power * part.log_cosine(x, y) for part, power, x, y in self._each(rows, columns))
        return np.asarray(sum(logs))

    def log_kernel(self, rows: _Blocks, columns: _Blocks) -> Floats:
        logs = (power * part.log_kernel(x, y) for part, power, x, y in self._each(rows, columns))
        return np.asarray(sum(logs))
