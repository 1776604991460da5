"""Event logs: their times, their transitions, logs in several files, and XES."""

import json
import math
from datetime import UTC, datetime

import pandas as pd
import pytest

from ctxtree import InputError, read

LOG = {"case_column": "case", "event_column": "event"}
TIMED = LOG | {"time_column": "time"}
EVENING = datetime(2024, 3, 5, 19, tzinfo=UTC).timestamp()


@pytest.fixture
def log(tmp_path):
    """Writes rows, which spaces part, under a header."""

    def written(rows, name="log.csv", header="case,event,time"):
        path = tmp_path / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text("\n".join([header, *rows.split(" ")]).replace("~", " ") + "\n", encoding="utf-8")
        return path

    return written


def spelled(data):
    return {name: "".join(case) for name, case in zip(data.ids, data, strict=True)}


@pytest.mark.parametrize(
    ("stamp", "time_format"),
    [
        ("1709665200", None),
        ("1709665200000", None),
        ("1709665200000000", None),
        ("1709665200000000000", None),
        ("45356.7916666667", None),
        ("20240305190000", None),
        ("202403051900", None),
        ("2024030519", None),
        ("Tue~Mar~~5~19:00:00~2024", None),
        ("Tue~Mar~05~19:00:00~UTC~2024", None),
        ("Tue~Mar~05~20:00:00~+0100~2024", None),
        ("05/Mar/2024:19:00:00~+0000", None),
        ('"Tue,~05~Mar~2024~19:00:00~GMT"', None),
        ("1709665200000", "ms"),
        ("5032024190000", "%d%m%Y%H%M%S"),
    ],
)
def test_a_time_is_the_same_however_it_is_written(log, stamp, time_format):
    data = read(log(f"1,a,{stamp}"), **TIMED, time_format=time_format)
    assert data.attributes[0]["time"] == [EVENING]


@pytest.mark.parametrize(
    ("early", "late"),
    [
        ("31012024", "01022024"),
        ("31012024", "1022024"),
        ("12312023", "01012024"),
        ("310120242359", "010220240001"),
        ("2024-03-10~15:40:54.088249100", "2024-03-10~15:40:54.088249300"),
        ("2024-03-10T15:40:54.088249Z", "2024-03-10T16:40:54.0882491+01:00"),
        ("30/03/2024~15:40:54.088249100", "30/03/2024~15:40:54.088249300"),
        ("99999999", "100000000"),
    ],
)
def test_times_sort_as_times(log, early, late):
    assert read(log(f"1,b,{late} 1,a,{early}"), **TIMED)[0] == ["a", "b"]


@pytest.mark.parametrize(
    ("rows", "message"),
    [
        ("1,a,01022024 1,b,02012024", "'%d%m%Y' or time_format='%m%d%Y'"),
        ("1,a,310124 1,b,010224", "'%d%m%y' or time_format='s'"),
        ("1,a,1709665200000 1,b,1709665300", "line 2: .* counts ms since 1970"),
        ("1,b,2 1,x, 1,a,1 1,c,3", "line 3: the event has no time.*time_column='none'"),
    ],
)
def test_times_with_two_readings_are_refused(log, rows, message):
    with pytest.raises(InputError, match=message):
        read(log(rows), **TIMED)


def test_an_event_with_no_time_stays_between_its_neighbours(log):
    data = read(log("1,d,4 1,c,3 1,b,NA 1,a,1 2,b, 2,a,1"), **TIMED)
    assert spelled(data) == {"1": "abcd", "2": "ab"}
    assert math.isnan(data.attributes[0]["time"][1])


@pytest.mark.parametrize(
    ("columns", "rows"),
    [
        ("timestamp", "1,c,3 1,a,1 1,b,2"),
        ("Zeit", "1,c,31.01.2024 1,a,02.01.2024 1,b,03.01.2024"),
        ("when", "1,c,03/01/2024 1,b,02/01/2024 1,a,01/01/2024"),
        ("Date,Time", "1,c,2024-01-02,8:00 1,b,2024-01-01,10:00 1,a,2024-01-01,9:00"),
        ("born,date", "1,c,1970-01-01,2024-01-03 1,b,1970-01-01,2024-01-02 1,a,1970-01-01,2024-01-01"),
        ("due,done", "1,a,2024-02-03,2024-01-01 1,b,2024-02-01,2024-01-02 1,c,2024-02-02,2024-01-03"),
        ("response time", "1,a,3 1,b,2 1,c,1"),
    ],
)
def test_a_column_of_times_needs_no_naming(log, columns, rows):
    assert spelled(read(log(rows, header=f"case,event,{columns}"), **LOG)) == {"1": "abc"}


@pytest.mark.parametrize(
    ("columns", "rows", "message"),
    [
        ("time", "1,a,3 1,b,1 1,c,2", "times or durations"),
        ("due", "1,a,2024-01-03 1,b,2024-01-01 1,c,2024-01-02", "may not say when"),
        ("timestamp", "1,a,5th~of~3rd~2024 1,b,4th~of~3rd~2024", "line 2: the time"),
        ("date", "1,a,01/02/2024 1,b,02/01/2024", "ambiguous"),
        (
            "date,timestamp",
            "1,a,2024-01-03,2024-01-02 1,b,2024-01-02,2024-01-01 1,c,2024-01-01,2024-01-03",
            "different",
        ),
    ],
)
def test_an_order_that_is_in_doubt_is_refused(log, columns, rows, message):
    path = log(rows, header=f"case,event,{columns}")
    with pytest.raises(InputError, match=message):
        read(path, **LOG)
    assert read(path, **LOG, time_column="none")[0][:2] == ["a", "b"]


def test_a_time_of_day_is_on_its_date(log):
    path = log("1,b,2024-03-06,08:00 1,a,2024-03-05,19:00", header="case,event,date,time")
    assert read(path, **TIMED).attributes[0]["time"] == [EVENING, EVENING + 13 * 3600]


def test_a_start_and_a_completion_are_different_events(log):
    path = log("1,a,standard,START 1,a,standard,complete", header="case,event,lifecycle:model,lifecycle")
    assert read(path, **LOG)[0] == ["a+start", "a"]
    assert read(path, **LOG, lifecycle="start")[0] == ["a"]


def test_spellings_of_a_case_or_an_event_are_one(log):
    assert read(log("7,Pay,1 7.0,pay,2 7,Pay,3"), **TIMED).sequences == [["Pay"] * 3]
    with pytest.raises(InputError, match="'NA' may be a kind of event"):
        read(log("1,NA,1"), **TIMED)


def test_a_log_in_json_lines(write):
    events = [("b", "2024-03-05T20:00:00Z"), ("a", "2024-03-05T19:00:00Z")]
    lines = [json.dumps({"@timestamp": at, "trace": {"id": "c"}, "event": {"do": do}}) for do, at in events]
    data = read(write("log.jsonl", "\n".join(lines)), case_column="trace.id", event_column="event.do")
    assert spelled(data) == {"c": "ab"}


def test_a_case_goes_on_in_the_next_file(log):
    paths = [log("A,p,3 B,p,4", "feb.csv"), log("A,o,1 B,o,2", "jan.csv")]
    assert spelled(read(paths, **TIMED)) == {"A": "op", "B": "op"}
    assert len(read(paths, **TIMED, shared_cases="apart")) == len(read(paths, **TIMED, file_labels=True)) == 4


def test_one_file_settles_the_dates_of_another(log):
    paths = [log("ann-1x,b,01/02/2024", "a.csv"), log("ann-1x,a,31/01/2024", "b.csv")]
    assert spelled(read(paths, **TIMED)) == {"ann-1x": "ab"}


@pytest.mark.parametrize("names", [("x.csv", "y.csv"), ("x/log.csv", "y/log.csv")])
def test_files_that_number_their_own_cases_stay_apart(log, tmp_path, names):
    log("1,o,1 1,p,2 2,o,3 2,p,4", names[0])
    log("1,o,5 1,q,6 2,o,7 2,q,8", names[1])
    data = read(tmp_path, **TIMED)
    assert spelled(data) == {
        f"{name}:{case}": events for name, events in zip(names, ["op", "oq"], strict=True) for case in "12"
    }


@pytest.mark.parametrize(
    ("names", "later"),
    [(("x.csv", "y.csv"), "1,c,2 1,d,4 2,c,2"), (("jan/log.csv", "feb/log.csv"), "1,c,5 2,c,6")],
)
def test_shared_ids_with_two_readings_are_refused(log, tmp_path, names, later):
    log("1,a,1 1,b,3 2,a,1 2,b,3", names[0])
    log(later, names[1])
    with pytest.raises(InputError, match=r"both have a case '1'.*shared_cases='join'"):
        read(tmp_path, **TIMED)
    data = read(tmp_path, **TIMED, shared_cases="join")
    assert (sorted(data.ids), data.labels) == (["1", "2"], None)


@pytest.mark.parametrize("partitions", [("", ""), ("day=1", "day=2")])
def test_parts_of_parquet_are_one_log(tmp_path, partitions):
    folder = tmp_path / "log.parquet"
    table = pd.DataFrame({"case": [1, 2, 1, 1, 2], "event": list("caaba"), "time": [3, 1, 1, 2, 2]})
    parts = [table[:3], table[3:], table[:0]]
    for number, (partition, part) in enumerate(zip((*partitions, partitions[0]), parts, strict=True)):
        (folder / partition).mkdir(parents=True, exist_ok=True)
        part.to_parquet(folder / partition / f"part-{number:05}.snappy.parquet", index=False)
    for name in "_SUCCESS", "_metadata", "_common_metadata", "part-00000.crc", "_committed_12":
        (folder / name).write_bytes(b"")
    data = read(folder, **TIMED)
    assert (spelled(data), data.labels) == ({"1": "abc", "2": "aa"}, None)


def strings(**values):
    return "".join(f'<string key="{key}" value="{value}"/>' for key, value in values.items())


def xes(head, *events, trace=""):
    body = "".join(f"<event>{event}</event>" for event in events)
    text = f'<log xes.version="1">{head}<trace>{trace}{body}</trace></log>'
    return text.replace('"name"', '"concept:name"').replace('"step"', '"lifecycle:transition"')


def test_the_classifier_of_xes_says_what_an_event_is(write):
    head = (
        '<classifier name="Who" keys="org:resource"/><classifier name="Of" scope="trace" keys="kind"/>'
        '<classifier name="What" keys="\'the act\' lifecycle:transition"/>'
    )
    steps = ["start", "complete", "Wait"]
    events = [strings(step=step, kind="k", **{"the act": "a", "org:resource": "ann"}) for step in steps]
    path = write("a.xes", xes(head, *events))
    assert read(path)[0] == ["a+start", "a", "a+Wait"]
    assert read(path, event_column="Who", lifecycle="complete")[0] == ["ann"]


def test_global_attributes_of_xes_are_defaults(write):
    time = '<date key="time:timestamp" value="{}-01-01T00:00:00Z"/>'
    head = (
        f'<global scope="trace">{strings(name="?", tier="low")}</global>'
        f'<global scope="event">{strings(name="x", step="complete")}{time.format(1970)}</global>'
    )
    events = [strings(name="a") + time.format(2024), "", strings(name="b", step="start")]
    path = write("a.xes", xes(head, *events, trace=strings(**{"lifecycle:model": "standard"})))
    data = read(path, lifecycle="complete", covariates=["case:tier"])
    assert (spelled(data), data.attributes[0]["case:tier"]) == ({"1": "ax"}, ["low", "low"])


def test_nested_attributes_of_xes_have_paths(write):
    nested = f'<container key="order">{strings(name="inner", size="2")}</container>'
    data = read(write("a.xes", xes("", strings(name="a") + nested)), covariates=["order.size"])
    assert (data[0], data.attributes) == (["a"], [{"order.size": ["2"]}])


def test_each_event_of_xes_may_have_a_key_of_its_own(write):
    events = [strings(name="a", **{f"k{number}": "v"}) for number in range(10_000)]
    data = read(write("a.xes", xes("", *events)), covariates=["k9999"])
    assert data.attributes[0]["k9999"] == [None] * 9999 + ["v"]


def test_traces_of_xes_are_never_joined(write):
    paths = [
        write(f"{name}.xes", xes("", strings(name=name), trace=strings(name="a-long-id"))) for name in "ab"
    ]
    assert spelled(read(paths)) == {"a.xes:a-long-id": "a", "b.xes:a-long-id": "b"}


@pytest.mark.parametrize("case_of", [lambda n: n // 9, lambda n: n % 50], ids=["together", "interleaved"])
@pytest.mark.parametrize("direction", [1, -1])
def test_a_long_log_gives_each_case_its_own_rows(log, case_of, direction):
    rows = [f"c{case_of(n)},{'xyz'[n % 3]},{n}" for n in range(999)]
    data = read(log(" ".join(rows[::direction])), **LOG, time_column="time")
    for name, events, attributes in zip(data.ids, data, data.attributes, strict=True):
        numbers = [n for n in range(999) if name == f"c{case_of(n)}"]
        assert (events, attributes["time"]) == (["xyz"[n % 3] for n in numbers], numbers)
    with pytest.raises(InputError, match="line 1001: column 'event' is blank"):
        read(log(" ".join([*rows, "c1,,5"])), **LOG)
