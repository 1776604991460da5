"""Files that only resemble the ones that are sorted, merged or refused."""

import pytest

from ctxtree import InputError, read


@pytest.mark.parametrize(
    ("title", "values"),
    [("due_date", ["2024-03-31", "2024-03-11"]), ("time", ["30", "10"]), ("time", ["23:50", "00:10"])],
)
def test_a_log_is_not_reversed_by_what_may_be_no_time(write, title, values):
    path = write("a.csv", f"case,event,{title}\n1,open,{values[0]}\n1,pay,{values[1]}\n")
    with pytest.raises(InputError, match="not in order of"):
        read(path, case_column="case", event_column="event")


def test_short_codes_keep_their_case(write):
    path = write("a.csv", "text,label\na,Co\nb,CO\nc,No\nd,no\ne,no\n")
    assert read(path).labels == ["Co", "CO", "no", "no", "no"]


@pytest.mark.parametrize(
    "line", ["2024-01-01 10:00:0{0},123 INFO started", "床前{0}月光,疑是地上霜。", "{0}\tIn the beginning"]
)
def test_lines_with_one_comma_or_a_number_are_a_text(write, line):
    text = "\n".join(map(line.format, range(9)))
    assert read(write("a.txt", text)).sequences == [text]


def test_a_first_row_with_a_rare_label_is_not_dropped(write):
    path = write("a.csv", "spam,win a prize\n" + "".join(f"ham,see you at {hour}\n" for hour in range(50)))
    with pytest.raises(InputError, match="may be the header or a record"):
        read(path, text_column="2")


def test_a_lone_column_may_hold_its_own_name(write):
    assert read(write("a.csv", "text\napple\ntext\npear\n")).sequences == ["apple", "text", "pear"]


def test_the_labels_are_not_the_sequences(write):
    with pytest.raises(InputError, match="both the sequences and the labels"):
        read(write("a.csv", "0,1\nham,see you\nspam,win a prize\n"), text_column="2", label_field="1")
