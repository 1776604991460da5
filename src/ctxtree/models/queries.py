"""What a user can ask any fitted model. Each method reads its input, and the FittedModel answers."""

from collections.abc import Hashable

import numpy as np
from scipy.special import softmax

from ctxtree._support.arrays import Array, Floats
from ctxtree._support.checks import check_flag, check_integer, check_random_state
from ctxtree._support.limits import require_memory
from ctxtree._support.types import OneSequence, Seed, Sequences
from ctxtree._support.wording import option
from ctxtree.data.alphabet import Alphabet
from ctxtree.data.strangers import encoded_for_model
from ctxtree.errors import InputError
from ctxtree.estimator import SequenceEstimator
from ctxtree.models.completion import LONGEST_REST, REST_WITHOUT_END, completed
from ctxtree.models.fitted import FittedModel
from ctxtree.models.histories import encode_one, windows_after, windows_around
from ctxtree.models.likeliest import likeliest
from ctxtree.models.sampling import drawer


class ModelQueries(SequenceEstimator):
    """The half of `TreeModel` that predicts, scores and samples."""

    random_state: Seed
    alphabet_: Alphabet

    def predict_proba(self, histories: Sequences) -> Floats:
        """Give the distribution of the next symbol after each history.

        Parameters
        ----------
        histories : collection of sequences
            What has come so far. A history may be empty.

        Returns
        -------
        ndarray of shape (n_histories, n_symbols)
            Probabilities, in the order of `alphabet_.symbols`.
        """
        model = self._fitted_model()
        items = encoded_for_model(model.alphabet, histories, "histories")
        n_rows = len(items)
        n_symbols = len(model.alphabet)
        require_memory(8 * n_rows * n_symbols, f"a table of {n_rows:,} by {n_symbols:,}", "ask in pieces")
        probabilities = np.empty((n_rows, n_symbols))
        for span, distributions in model.distributions_in_steps(windows_after(items, model.depth)):
            probabilities[span] = distributions
        return probabilities

    def predict(self, histories: Sequences) -> Array:
        """Give the likeliest next symbol after each history.

        Parameters
        ----------
        histories : collection of sequences
            Each may be empty.

        Returns
        -------
        ndarray of shape (n_histories,)
            Symbols of `alphabet_`. That may be its end symbol, but never the one for unseen symbols.
        """
        return likeliest(self.predict_proba(histories), self.alphabet_)

    def complete(self, histories: Sequences, length: int | None = None) -> list[list[Hashable]]:
        """Give the most typical rest of each history: of 48 samples, the closest to the others.

        Parameters
        ----------
        histories : collection of sequences
            Each may be empty.
        length : int, optional
            The most symbols to add. The default is 1000 for a model with ends, and 100 for one without.

        Returns
        -------
        list of list
            The symbols that follow, without the history or the end symbol.
        """
        model = self._fitted_model()
        windows = windows_after(encoded_for_model(model.alphabet, histories, "histories"), model.depth)
        if length is None:
            length = LONGEST_REST if model.alphabet.end else REST_WITHOUT_END
        length = check_integer("length", length, 1)
        seed = int(check_random_state(self.random_state).integers(2**31))
        rests = completed(model.distributions, model.alphabet, windows, length, seed)
        return [list(model.alphabet.decode(rest)) for rest in rests]

    def score_samples(self, X: Sequences, *, unfinished: bool = False) -> Floats:
        """Give the log-probability of each item.

        Parameters
        ----------
        X : collection of sequences
            Strings, bytes, lists of tokens, Biopython records or SequenceSets, in a list, an array, a
            pandas column or a Dataset.
        unfinished : bool, default=False
            Whether the sequences are still running, so that their ends are not scored.

        Returns
        -------
        ndarray of shape (n_items,)
            The sum of natural logarithms over the item's counted positions.
        """
        unfinished = check_flag("unfinished", unfinished)
        model = self._fitted_model()
        items = encoded_for_model(model.alphabet, X)
        if unfinished:
            return model.score_unfinished(items)
        return model.score_items(items)[0]

    def score(self, X: Sequences, y: object = None) -> float:
        """Give the log-probability of all the items together.

        Parameters
        ----------
        X : collection of sequences
            Strings, bytes, lists of tokens, Biopython records or SequenceSets, in a list, an array, a
            pandas column or a Dataset.
        y : None
            Ignored. It is there for scikit-learn's pipelines.

        Returns
        -------
        float
            The sum of `score_samples`.
        """
        return float(self.score_samples(X).sum())

    def bits_per_symbol(self, X: Sequences) -> Floats:
        """Give each item's mean surprisal in bits.

        Parameters
        ----------
        X : collection of sequences
            Strings, bytes, lists of tokens, Biopython records or SequenceSets, in a list, an array, a
            pandas column or a Dataset.

        Returns
        -------
        ndarray of shape (n_items,)
            High for an unusual item of any length.
        """
        model = self._fitted_model()
        totals, counted = model.score_items(encoded_for_model(model.alphabet, X))
        # Subtracting from zero, unlike negating, never gives -0.0.
        return np.asarray((0.0 - totals) / counted / np.log(2))

    def surprisal(self, sequence: OneSequence) -> Floats:
        """Give -log P at each position of one sequence.

        Parameters
        ----------
        sequence : sequence
            One string, bytes or list of tokens.

        Returns
        -------
        ndarray
            A value for each symbol, NaN where it is not counted. With `end=True`, one more for the end.
        """
        model = self._fitted_model()
        return model.surprisals(encode_one(model.alphabet, sequence, "sequence"))

    def fill_in(self, before: OneSequence, after: OneSequence) -> list[tuple[Hashable, float]]:
        """Rank the candidates for one unknown symbol between two sequences.

        Parameters
        ----------
        before : sequence
            What comes before the gap.
        after : sequence
            What comes after it.

        Returns
        -------
        list of (symbol, float)
            Each symbol with its probability, likeliest first.
        """
        model = self._fitted_model()
        alphabet = model.alphabet
        left = encode_one(alphabet, before, "before")
        right = encode_one(alphabet, after, "after")
        candidates = np.arange(alphabet.n_context_symbols, dtype=np.int32)
        windows = windows_around(left, right, model.depth, candidates)
        scores = model.score_windows(windows).reshape(len(candidates), -1).sum(axis=1)
        if np.isneginf(scores).all():
            raise InputError("the model gives probability 0 to every symbol between these sequences")
        probabilities = softmax(scores)
        ranking = np.argsort(-scores, kind="stable")
        return [(alphabet.symbols[code], float(probabilities[code])) for code in ranking]

    def sample(
        self,
        length: int | None = None,
        random_state: Seed = None,
        *,
        n_samples: int | None = None,
        prefix: OneSequence = None,
    ) -> OneSequence:
        """Draw a random sequence, or several.

        Parameters
        ----------
        length : int, optional
            The exact length. A model with `end=True` needs none, and then runs until it ends.
        random_state : int, Generator or None, default=None
            The seed of every random choice.
        n_samples : int, optional
            How many sequences to draw.
        prefix : sequence, optional
            What has come before. It is not repeated in the result.

        Returns
        -------
        str, bytes or list
            A sequence of the kind that the model was fitted on, or with `n_samples` a list of them.
        """
        model = self._fitted_model()
        alphabet = model.alphabet
        if length is not None:
            length = check_integer("length", length)
        elif not alphabet.end:
            raise InputError(f"give a length: only a model fitted with {option('end', True)} stops by itself")
        before = encode_one(alphabet, [] if prefix is None else prefix, "prefix")
        context = tuple(windows_after(before, model.depth).rows()[0, :-1].tolist())
        draw = drawer(model.distributions, alphabet)
        random = check_random_state(random_state)
        number = 1 if n_samples is None else check_integer("n_samples", n_samples, 1)
        samples = [
            alphabet.join(alphabet.decode(draw(context, length, length is None, random)))
            for _ in range(number)
        ]
        return samples[0] if n_samples is None else samples

    def _fitted_model(self) -> FittedModel:
        """What the fit left. Before a fit, it raises NotFittedError."""
        raise NotImplementedError
