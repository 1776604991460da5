"""Changes between records and between cases."""

from collections import Counter
from datetime import UTC, datetime

import numpy as np
import pytest

from ctxtree import Dataset, segment
from ctxtree._support.arrays import bounds_of
from ctxtree.events.change_points.trimming import trimmed
from ctxtree.report import SegmentationReport

RESIDUES = list("ACDEFGHIKLMNPQRSTVWY")


def collection(items, **settings):
    return Dataset([f"r{number}" for number in range(len(items))], items, **settings)


def proteins(repeat_length):
    """The composition changes at 150. One in 15 is a repeat of a motif of its own."""
    random = np.random.default_rng(0)
    records = []
    for number in range(300):
        weights = np.ones(20)
        weights[:4] = 1 if number < 150 else 1.5
        if number % 15 == 7:
            records.append("".join(random.choice(RESIDUES, 5)) * (repeat_length // 5))
        else:
            records.append("".join(random.choice(RESIDUES, 300, p=weights / weights.sum())))
    return records


@pytest.mark.parametrize("repeat_length", [300, 10_000])
def test_a_few_long_or_repetitive_records_hide_no_change(repeat_length):
    records = proteins(repeat_length)
    found = segment(collection(records))
    assert found.change_points == pytest.approx([150], abs=5)
    assert "The records" in SegmentationReport(found).html()
    assert segment(collection(np.random.default_rng(0).permutation(records).tolist())).change_points == []


def test_trimming_caps_the_counts_of_long_units_only():
    usual = [0, 1] * 60
    units = [[], *[usual] * 20, [0] * 200 + [2] * 9, [1] * 90, []]
    cells, bounds = trimmed(np.concatenate(units).astype(np.int32), bounds_of(list(map(len, units))))
    kept = [Counter(part.tolist()) for part in np.split(cells, bounds[1:-1])]
    assert kept == [{}, *[Counter(usual)] * 20, {0: 60, 2: 1}, {1: 90}, {}]


def test_a_small_shift_in_a_long_log_is_found():
    steps = np.arange(6000)
    pays = np.diff(np.floor(np.cumsum(np.where(steps < 3000, 0.32, 0.378))), prepend=0)
    found = segment(collection([["fine", "pay" if paid else "send"] for paid in pays], end=True))
    assert found.change_points == pytest.approx([3000], abs=300)
    assert found.p_values[0] <= 0.05


@pytest.mark.parametrize(("n_odd", "changes"), [(6, []), (20, [20])])
def test_a_handful_among_thousands_of_cases_is_no_segment(n_odd, changes):
    cases = [["open", "ask", "wait", "close"]] * n_odd + [["open", "close"]] * 4000
    assert segment(collection(cases, end=True)).change_points == changes


def test_the_end_of_a_case_is_no_event_in_a_rate():
    cases = [["buy" if number % (10 if number < 300 else 2) == 0 else "look"] for number in range(600)]
    found = segment(collection(cases, end=True), depth=0)
    buying = next(change for change in found.contexts[0] if change.symbol == "buy")
    assert (buying.rate_a, buying.rate_b) == pytest.approx((0.1, 0.5), abs=0.01)
    assert found.rates_along(buying, 1)[1] == pytest.approx([buying.rate_a, buying.rate_b])


@pytest.mark.parametrize(("seconds", "label"), [(86_400, "20\n2024-03-21"), (60, "20\n2024-03-01\n00:20:00")])
def test_the_axis_of_a_timed_log_has_its_dates(seconds, label):
    start = datetime(2024, 3, 1, tzinfo=UTC).timestamp()
    attributes = [{"time": [start + seconds * number] * 2} for number in range(100)]
    log = collection([["a", "b"]] * 60 + [["b", "a"]] * 40, attributes=attributes, end=True)
    [axes] = SegmentationReport(segment(log)).figures()["changes_1"].axes
    assert label in [text.get_text() for text in axes.get_xticklabels()]


def test_records_are_not_called_a_log(run, write):
    records = write("records.lines", "abababab\n" * 6 + "aabbaabb\n" * 6)
    assert "The records: 1 change" in run("segment", records, "--together").err
