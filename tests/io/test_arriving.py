"""Events on standard input, as they come."""

import io
from types import SimpleNamespace

import pytest

from ctxtree import InputError, read
from ctxtree.io.arriving import arriving_events
from ctxtree.io.settings import ReadOptions

LOG = {"case_column": "case", "event_column": "event"}


@pytest.fixture
def follow(monkeypatch):
    def follow(text, **settings):
        monkeypatch.setattr("sys.stdin", io.StringIO(text))
        return list(arriving_events(ReadOptions(**settings)))

    return follow


@pytest.mark.parametrize(("settings", "header"), [(LOG, ["case;event\n"]), ({}, [])])
def test_each_event_is_given_before_the_next_line_is_read(monkeypatch, settings, header):
    waiting = list(header)
    monkeypatch.setattr("sys.stdin", SimpleNamespace(readline=lambda: waiting.pop(0)))
    events = arriving_events(ReadOptions(**settings))
    for name in "open", "pay", "close":
        waiting.append(f"1;{name}\n" if header else f"{name}\n")
        assert next(events) == ("1", name)


def test_a_log_gives_the_events_that_reading_it_whole_does(follow, write):
    text = (
        '\ufeff\nCase, Event, Lifecycle\na, "open, at last", COMPLETE\n\na, pay, start\n'
        "Case, Event, Lifecycle\na, NA, complete\na, pay, complete\n"
    )
    settings = LOG | {"lifecycle": "complete", "missing": "NA"}
    assert follow(text, **settings) == [("a", "open, at last"), ("a", "pay")]
    assert read(write("log.csv", text), **settings).sequences == [["open, at last", "pay"]]


def test_a_blank_event_closes_its_case(follow):
    assert follow("case,event,lifecycle\na,,start\n", **LOG, lifecycle="complete") == [("a", None)]
    assert follow("open\nNA\n\n", missing="NA") == [("1", "open"), ("1", None)]


def test_columns_by_number(follow):
    assert follow("what\twho\nopen\ta\n", case_column="2", event_column="1") == [("a", "open")]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "standard input is empty"),
        ("case,step\n", "has no column 'event'"),
        ("case,event\na,open\na\n", "standard input, line 3: the row ends before column 'event'"),
        ("case,event\n,open\n", "line 2: column 'case' is blank"),
    ],
)
def test_refusals(follow, text, message):
    with pytest.raises(InputError, match=message):
        follow(text, **LOG)
