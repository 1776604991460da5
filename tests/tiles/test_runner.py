"""The tile runner, with a measure whose every value is known."""

import threading
import time
import weakref
from dataclasses import dataclass, field

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from ctxtree.data.settling import fit_alphabet
from ctxtree.tiles import blocks, on_threads, runner
from ctxtree.tiles.nearest import Nearest


class Prepared:
    def __init__(self, lengths):
        self.lengths, self.ballast = lengths, np.empty(1000, np.uint8)


@dataclass
class LengthProduct:
    block_size: int
    pause: float = 0
    alive: weakref.WeakSet = field(default_factory=weakref.WeakSet)
    most_alive: int = 0
    n_prepared: int = 0
    n_compared: int = 0

    def prepare(self, items):
        self.alive.add(block := Prepared(items.lengths))
        self.most_alive, self.n_prepared = max(self.most_alive, len(self.alive)), self.n_prepared + 1
        return block

    def compare(self, rows, columns):
        self.n_compared += 1
        time.sleep(self.pause)
        return np.outer(rows.lengths, columns.lengths).astype(float)


def of_lengths(lengths):
    return fit_alphabet(["A" * length for length in lengths], "dna")


lengths = st.lists(st.integers(0, 40), min_size=1, max_size=25)


@given(lengths, st.none() | lengths, st.integers(1, 6), st.sampled_from([0, 2500, 10**9]), st.integers(1, 3))
def test_every_cell_is_right_whatever_the_blocks_and_the_budget(down, across, block_size, budget, n_jobs):
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(on_threads, "KEPT_BYTES", budget)
        patch.setattr(blocks, "_MOST_SYMBOLS", 50)
        found = runner.matrix(
            LengthProduct(block_size), of_lengths(down), across and of_lengths(across), n_jobs
        )
    assert np.array_equal(found, np.outer(down, across or down))


@pytest.mark.parametrize("n_jobs", [1, 2])
def test_few_blocks_are_alive_at_once(monkeypatch, n_jobs):
    monkeypatch.setattr(on_threads, "KEPT_BYTES", 5000)
    measure = LengthProduct(1)
    runner.matrix(measure, of_lengths(range(60)), None, n_jobs)
    assert measure.most_alive <= 16
    assert measure.n_compared == 60 * 61 // 2


def test_blocks_that_fit_are_prepared_once():
    measure = LengthProduct(2)
    runner.matrix(measure, of_lengths(range(60)), of_lengths(range(10)), 1)
    assert measure.n_prepared == 35


def test_bands_cover_the_rows_in_order(monkeypatch):
    monkeypatch.setattr(runner, "_BAND_CELLS", 20)
    bands = []
    runner.row_bands(
        LengthProduct(2), of_lengths(range(11)), of_lengths(range(5)), lambda *b: bands.append(b)
    )
    assert [rows for rows, _ in bands] == [slice(0, 4), slice(4, 8), slice(8, 11)]
    assert np.array_equal(np.vstack([band for _, band in bands]), np.outer(range(11), range(5)))


def test_an_interruption_abandons_the_queued_tiles():
    def interrupt(_):
        raise KeyboardInterrupt

    measure, before = LengthProduct(1, pause=0.002), set(threading.enumerate())
    side = blocks.Blocks.of(of_lengths(range(40)), 1)
    with pytest.raises(KeyboardInterrupt):
        runner.compute_tiles(measure, side, None, lambda *_: None, interrupt, n_jobs=2)
    for thread in set(threading.enumerate()) - before:
        thread.join(10)
        assert not thread.is_alive()
    assert measure.n_compared < 10


@given(st.integers(0, 1000), st.integers(1, 14), st.sampled_from([1, -1]))
def test_the_nearest_do_not_depend_on_the_order_of_tiles(seed, top, sign):
    random = np.random.default_rng(seed)
    whole = random.integers(0, 4, (6, 12)).astype(float)
    nearest = Nearest(6, top, sign)
    for number in random.permutation(6):
        rows, columns = slice(number % 2 * 3, number % 2 * 3 + 3), slice(number // 2 * 4, number // 2 * 4 + 4)
        nearest.add(nearest.filter(rows, columns, whole[rows, columns]))
        if random.random() < 0.5:
            nearest.best()
    expected = np.argsort(sign * whole, axis=1, kind="stable")[:, :top]
    assert np.array_equal(nearest.best().columns.reshape(6, -1), expected)
