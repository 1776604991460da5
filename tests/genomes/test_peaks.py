"""Peaks at a false discovery rate."""

import shutil
import subprocess
import sys
from collections import Counter
from itertools import pairwise, permutations

import numpy as np
import pytest
from scipy.stats import chisquare

from ctxtree import SequenceClassifier, SequenceRegressor, save, scan
from ctxtree.data.alphabet import Alphabet, Encoded
from ctxtree.data.stretches import stretches
from ctxtree.errors import InputError
from ctxtree.genomes import background, peaks, scanning, spool
from ctxtree.genomes.shuffles import shuffled

MOTIF = "TGACTCAGCA"
DNA = Alphabet("dna", tuple("ACGT"))
PLACES = list(range(517, 20_000, 2003))


def bases(length, seed, gc=0.5):
    shares = np.array([1 - gc, gc, gc, 1 - gc]) / 2
    return "".join(np.random.default_rng(seed).choice(list("ACGT"), length, p=shares))


def planted(text, places):
    for at in places:
        text = text[:at] + MOTIF + text[at + len(MOTIF) :]
    return text


GENOME = planted(bases(20_000, 1000), PLACES)


def training(gc=0.5):
    bound = [planted(bases(50, seed, gc), [seed % 40]) for seed in range(150)]
    return bound + [bases(50, seed) for seed in range(150, 300)], [1] * 150 + [0] * 150


@pytest.fixture(scope="module")
def sites():
    return SequenceClassifier(recipe="motifs").fit(*training())


def called(model, X, rate=0.05, **settings):
    return [
        (track.id, *row)
        for track in scan(model, X, false_discovery_rate=rate, **settings)
        for row in zip(track.starts, track.stops, track.summits, track.q_values, strict=True)
    ]


def n_with_summits(rows, places):
    return sum(any(at <= summit < at + len(MOTIF) for *_, summit, _ in rows) for at in places)


def test_sites_are_found_with_their_summits(sites):
    rows = called(sites, [GENOME])
    assert n_with_summits(rows, PLACES) == len(PLACES)
    assert all(start <= summit < stop and 0 < q <= 0.05 for _, start, stop, summit, q in rows)


def test_the_share_of_false_peaks_is_within_the_rate(sites):
    shares = []
    for seed in range(4000, 4020):
        rows = called(sites, [planted(bases(20_000, seed), PLACES)])
        shares.append(np.mean([not any(start <= at < stop for at in PLACES) for _, start, stop, *_ in rows]))
    assert np.mean(shares) <= 0.05


def test_a_regressor_has_peaks():
    X, y = training()
    regressor = SequenceRegressor(recipe="motifs").fit(X, 100 + np.array(y, float))
    assert n_with_summits(called(regressor, [GENOME], window=50), PLACES) == len(PLACES)


def test_random_sequence_seldom_has_a_peak(sites):
    assert sum(bool(called(sites, [bases(30_000, seed)])) for seed in range(2000, 2020)) <= 3


def test_composition_makes_no_peak_and_hides_none():
    model = SequenceClassifier(recipe="motifs").fit(*training(gc=0.8))
    islands = bases(3000, 1, gc=0.95) + "CG" * 300 + "C" * 300
    assert len(next(scan(model, [islands], false_positive_rate=0.01)).starts)
    rows = called(model, [GENOME + islands])
    assert sum(start >= len(GENOME) for _, start, *_ in rows) <= 1
    assert n_with_summits(rows, PLACES) >= 8


def test_a_model_of_composition_alone_has_no_peaks():
    X, _ = training()
    regressor = SequenceRegressor(recipe="composition").fit(X, [text.count("G") for text in X])
    assert len(called(regressor, [GENOME], window=50)) <= 1


@pytest.mark.parametrize("text", ["N" * 200, "A" * 200, "AC" * 100, "ACGTTGCA", "A"])
def test_nothing_to_find(sites, text):
    assert called(sites, [text]) == []


def test_q_values_are_over_all_records(sites):
    short = planted(bases(200, 1), [100])
    [alone] = called(sites, [short], 0.5)
    together = called(sites, [bases(50_000, 2), "N" * 70, short], 0.5)
    assert together[-1][1:4] == alone[1:4]
    assert together[-1][4] > 10 * alone[4]


def test_peaks_do_not_join_across_records(sites):
    rows = called(sites, [planted(bases(50, seed), [20]) for seed in range(400, 403)])
    assert [row[1:3] for row in rows] == [(0, 50)] * 3


def test_neither_batches_nor_the_rate_change_a_q_value(sites, monkeypatch):
    rows = called(sites, [GENOME])
    assert {row[3:] for row in rows} <= {row[3:] for row in called(sites, [GENOME], 0.2)}
    monkeypatch.setattr(scanning, "_BATCH_SYMBOLS", 3000)
    monkeypatch.setattr(spool, "_BATCH_SYMBOLS", 30_000)
    monkeypatch.setattr(spool, "_BATCH_WINDOWS", 100)
    batched = called(sites, [GENOME])
    assert [row[:4] for row in batched] == [row[:4] for row in rows]
    assert [row[4] for row in batched] == pytest.approx([row[4] for row in rows])


def test_the_shortcuts_change_no_peak(sites, monkeypatch):
    rows = called(sites, [GENOME])
    monkeypatch.setattr(peaks, "_highest_called", lambda *_: 0.5)
    monkeypatch.setattr(background, "_EXACT_SHARE", 1)
    plain = called(sites, [GENOME])
    assert [row[:4] for row in plain] == [row[:4] for row in rows]
    assert [row[4] for row in plain] == pytest.approx([row[4] for row in rows])


@pytest.mark.parametrize("seed", range(5))
def test_q_values_count_runs_of_windows(seed):
    rng = np.random.default_rng(seed)
    starts = np.sort(rng.choice(300, 40, replace=False))
    p_values = rng.integers(1, 30, 40) ** 3 * 1e-7

    def rate_at(cut):
        passed = starts[p_values <= cut]
        n_runs = 1 + np.count_nonzero(np.diff(passed) > 10)
        return max(cut * (1000 - len(passed) + 1) / (1 - cut) / n_runs, cut)

    expected = [min(rate_at(cut) for cut in p_values if cut >= p) for p in p_values]
    assert peaks.q_values_of(starts, starts + 10, p_values, 1000) == pytest.approx(expected)


@pytest.mark.parametrize("keep_pairs", [True, False])
def test_every_order_is_as_likely(keep_pairs):
    codes = (0, 1, 0, 0, -1, 1, 1, 0)
    orders = set(permutations(codes))
    if keep_pairs:
        pairs = Counter(pairwise(codes))
        orders = {order for order in orders if order[0] == codes[0] and Counter(pairwise(order)) == pairs}
    numbers = np.arange(20_001)
    copies = Encoded(DNA, np.tile(np.int32(codes), 20_000), numbers * len(codes), numbers)
    drawn = shuffled(copies, numbers[:-1] - 10_000, keep_pairs=keep_pairs).codes.reshape(-1, len(codes))
    counts = Counter(map(tuple, drawn.tolist()))
    assert set(counts) == orders
    assert chisquare(list(counts.values())).pvalue > 0.001


@pytest.mark.parametrize("width", [0, 1, 4])
def test_stretches_of_one_width_are_cut_as_any_others(width):
    items = Encoded(DNA, np.arange(12, dtype=np.int32) % 4, np.array([0, 5, 12]), np.array([0, 2]))
    starts = np.array([8, 0, 3, 3])
    quick = stretches(items, starts, starts + width)
    plain = stretches(items, np.append(starts, 0), np.append(starts + width, 7)).slice(0, 4)
    for name in "codes", "sequence_bounds", "item_bounds":
        assert getattr(quick, name).tolist() == getattr(plain, name).tolist()
    assert not np.shares_memory(quick.codes, items.codes)


def test_rates_that_are_refused(sites):
    for rate in 0, 1, float("nan"):
        with pytest.raises(InputError, match="false_discovery_rate must be"):
            scan(sites, [GENOME], false_discovery_rate=rate)
    with pytest.raises(InputError, match="not both"):
        scan(sites, [GENOME], false_discovery_rate=0.05, false_positive_rate=0.01)


@pytest.fixture
def words(sites, write, tmp_path):
    save(sites, tmp_path / "model")
    return "scan", tmp_path / "model", write("genome.fa", f">empty\n>tiny\nACGT\n>chr1 first\n{GENOME}\n")


def columns_of(path):
    return [line.split("\t") for line in path.read_text().splitlines()]


def test_files_of_peaks(run, words, sites, tmp_path):
    [track] = scan(sites, words[2], false_discovery_rate=0.05)
    for name in "a.bed", "a.narrowPeak":
        assert run(*words, "-o", tmp_path / name).status == 0
        names, starts, _, _, _, _, signals, p, q, offsets = zip(*columns_of(tmp_path / name), strict=True)
        assert (set(names), set(p)) == ({"chr1"}, {"-1"})
        assert (np.int64(starts) + np.int64(offsets)).tolist() == track.summits.tolist()
        assert np.float64(signals) == pytest.approx(track.scores, rel=1e-4)
        assert 10 ** -np.float64(q) == pytest.approx(track.q_values, rel=1e-3)
    assert [int(row["summit"]) - 1 for row in run(*words, "--fdr", 0.05).records] == track.summits.tolist()

    run(*words, "--fpr", 1e-4, "-o", tmp_path / "b.bed")
    run(*words, "--fpr", 1e-4, "-o", tmp_path / "b.narrowPeak")
    assert [row[:6] for row in columns_of(tmp_path / "b.narrowPeak")] == columns_of(tmp_path / "b.bed")
    assert columns_of(tmp_path / "b.narrowPeak")[0][7:] == ["-1"] * 3


def test_flags_that_are_refused(run, words):
    assert "--fdr must be" in run(*words, "--fdr", 5).err
    assert "--false-positive-rate does not apply" in run(*words, "--fdr", 0.1, "--fpr", 0.1).err
    assert "--fdr does not apply" in run(*words, "--fdr", 0.1, "--substitutions").err


def test_standard_input_gives_the_same_peaks(run, words, tmp_path):
    run(*words, "-o", tmp_path / "a.bed")
    command = [sys.executable, "-m", "ctxtree", *words[:2], "-", "-o", tmp_path / "b.bed"]
    subprocess.run(command, input=(tmp_path / "genome.fa").read_bytes(), check=True, capture_output=True)
    assert columns_of(tmp_path / "b.bed") == columns_of(tmp_path / "a.bed") != []


@pytest.mark.skipif(not shutil.which("bedtools"), reason="needs bedtools")
def test_bedtools_reads_the_peaks(run, words, write, tmp_path):
    run(*words, "-o", tmp_path / "a.bed")
    truth = write("truth.bed", "".join(f"chr1\t{at}\t{at + len(MOTIF)}\n" for at in PLACES))
    command = ["bedtools", "intersect", "-u", "-a", tmp_path / "a.bed", "-b", truth]
    assert len(subprocess.check_output(command).splitlines()) == len(PLACES)
