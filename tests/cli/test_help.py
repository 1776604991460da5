import re

import pytest

from ctxtree.cli.help import COMMANDS
from ctxtree.distances.table import BY_PAIRS, DISTANCES, METRICS


@pytest.mark.parametrize("name", [name for group in COMMANDS.values() for name in group])
def test_help_has_an_example_and_short_sections(run, name):
    text = run(name, "--help").out
    assert re.search(rf"Example:\n +ctxtree {name}\b", text)
    _, *sections = re.split(r"^([A-Z][\w ]+):$", text, flags=re.MULTILINE)
    sizes = {
        k: len(re.findall(r"^  -", v, re.MULTILINE))
        for k, v in zip(sections[::2], sections[1::2], strict=True)
    }
    assert next(heading for heading, size in sizes.items() if size) == "Common options"
    assert max(sizes.values()) <= 15


@pytest.mark.parametrize(
    ("name", "metrics"), [("matrix", METRICS), ("search", BY_PAIRS), ("cluster", DISTANCES)]
)
def test_help_lists_the_metrics_of_the_table(run, name, metrics):
    listed = re.search(r"--metric NAME(.*?)\n(  -|\n)", run(name, "--help").out, re.DOTALL)[1]
    assert set(re.findall(r"\w+", listed)) & set(METRICS) == set(metrics)
