"""What every kernel does, whether it is one context tree or a combination."""

from abc import ABC, abstractmethod
from dataclasses import replace
from typing import Any, Self

import numpy as np
from sklearn.base import TransformerMixin
from sklearn.utils.validation import check_is_fitted

from ctxtree.alphabet import LEARNED, Alphabet, fit_alphabet, resolve_name
from ctxtree.arrays import Array, Floats
from ctxtree.checks import check_choice
from ctxtree.counting.windows import counted_positions, refuse_short
from ctxtree.encoded import Encoded
from ctxtree.errors import InputError
from ctxtree.estimator import SequenceEstimator
from ctxtree.kernel.measure import FORMS, BlockKernel, KernelMeasure
from ctxtree.pairwise.tiles import matrix, matrix_among
from ctxtree.sequences import gather
from ctxtree.state import State, expect
from ctxtree.threads import thread_count


class Kernel(TransformerMixin, SequenceEstimator, ABC):  # type: ignore[misc]
    """A positive definite kernel on sequences. Kernels combine with `+`, `*` and `**`."""

    n_jobs: int | None

    @abstractmethod
    def _bound_to(self, alphabet: Alphabet) -> BlockKernel:
        """Check the settings, and fit them to an alphabet."""

    @abstractmethod
    def _alphabet_setting(self) -> Any: ...

    def fit(self, X: Any, y: Any = None) -> Self:
        """Learn the alphabet, and keep X as the columns of `transform`."""
        items = self._learn(X)
        thread_count(self.n_jobs)
        self._bound_to(items.alphabet)
        self.items_, self.alphabet_ = items, items.alphabet
        return self

    def transform(self, X: Any) -> Floats:
        """Cosines between X and the fitted sequences, with a row for each of X."""
        check_is_fitted(self)
        return self._matrix(self.alphabet_.encode(X), self.items_, "cosine")

    def fit_transform(self, X: Any, y: Any = None) -> Floats:
        """The symmetric matrix of cosines among X."""
        return self.fit(X)._matrix(self.items_, None, "cosine")

    def __call__(self, X: Any, Y: Any = None) -> Floats:
        """Cosines between X and Y, as `SVC(kernel=...)` asks for them. The kernel is not changed."""
        return self._matrix(*self._encode_both(X, Y, may_learn=False), "cosine")

    def log_kernel(self, X: Any, Y: Any = None) -> Floats:
        """log K between X and Y, not normalised. An item with no counted position has zero counts."""
        return self._matrix(*self._encode_both(X, Y, may_learn=False), "log_kernel")

    def get_feature_names_out(self, input_features: Any = None) -> Array:
        """A name for each column of `transform`: the fitted ids, if there were any."""
        check_is_fitted(self)
        names = self.items_.ids or [f"sequence{column}" for column in range(len(self.items_))]
        return np.array(names, object)

    def encode(self, X: Any, Y: Any = None) -> tuple[Encoded, Encoded | None]:
        """Internal: items that `measure` accepts. An unfitted kernel learns its alphabet from both."""
        rows, columns = self._encode_both(X, Y, may_learn=True)
        self.refuse_short(rows)
        if columns is not None:
            self.refuse_short(columns)
        return rows, columns

    def measure(self, alphabet: Alphabet, form: str) -> KernelMeasure:
        """Internal: this kernel for the tiled computation."""
        return KernelMeasure(self._bound_to(alphabet), check_choice("form", form, FORMS))

    def refuse_short(self, items: Encoded) -> None:
        """Internal: an item in which no view finds anything to count has no cosine."""
        counted, start = np.zeros(len(items), np.int64), "pad"
        for view in self._bound_to(items.alphabet).views():
            plain = replace(view, group_of=None, both_strands=False) if view.separators is None else view
            counted, start = counted + counted_positions(plain.seen(items), view.lags, view.start), view.start
            if counted.all():
                return
        refuse_short(items, counted, start)

    def __add__(self, other: Any) -> "Kernel":
        from ctxtree.kernel.combinations import added

        return added(self, other) if isinstance(other, Kernel) else NotImplemented

    def __radd__(self, other: Any) -> "Kernel":
        return self if other == 0 else NotImplemented  # lets sum() start

    def __mul__(self, other: Any) -> "Kernel":
        from ctxtree.kernel.combinations import multiplied

        return multiplied(self, other)

    __rmul__ = __mul__

    def __pow__(self, exponent: int) -> "Kernel":
        from ctxtree.kernel.combinations import raised

        return raised(self, exponent)

    def _matrix(self, rows: Encoded, columns: Encoded | None, form: str) -> Floats:
        for items in (rows, columns):
            if items is not None and form != "log_kernel":
                self.refuse_short(items)
        measure = self.measure(rows.alphabet, form)
        if columns is None:
            return matrix_among(measure, rows, self.n_jobs)
        return matrix(measure, rows, columns, self.n_jobs)

    def _learn(self, X: Any) -> Encoded:
        return fit_alphabet(X, self._alphabet_setting(), end=isinstance(X, Encoded) and X.alphabet.end)

    def _encode_both(self, X: Any, Y: Any, may_learn: bool) -> tuple[Encoded, Encoded | None]:
        given = [(X, "X")] if Y is None or Y is X else [(X, "X"), (Y, "Y")]
        parts = [part if isinstance(part, Encoded) else gather(part, name) for part, name in given]
        encoded = [part for part in parts if isinstance(part, Encoded)]
        if hasattr(self, "alphabet_"):
            alphabet = self.alphabet_
        elif encoded:
            alphabet = self._learn(encoded[0]).alphabet
        else:
            alphabet = self._alphabet_for([s for part in parts for s in gather(part).sequences], may_learn)
        rows, *columns = (alphabet.encode(part) for part in parts)
        return rows, columns[0] if columns else None

    def _alphabet_for(self, sequences: list[Any], may_learn: bool) -> Alphabet:
        setting = self._alphabet_setting()
        if not isinstance(setting, str) or (setting := resolve_name(setting, sequences)) not in LEARNED:
            return fit_alphabet([[]], setting).alphabet
        if not may_learn:
            raise InputError(
                f"these sequences need the alphabet {setting!r}, which is learned from data: fit the kernel "
                "first, or give alphabet= a list of symbols or one of 'dna', 'protein', 'letters', 'bytes'"
            )
        return fit_alphabet(sequences, setting).alphabet

    def _state(self) -> State:
        return {"items": self.items_}

    def _restore(self, state: State) -> None:
        expect(isinstance(state["items"], Encoded) and len(state["items"]), "its kernel has no sequences")
        self.items_, self.alphabet_ = state["items"], state["items"].alphabet
        self._bound_to(self.alphabet_)
