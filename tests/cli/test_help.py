import re

import pytest
from released.surface import parsed

from ctxtree.cli.help import COMMAND_NAMES
from ctxtree.distances.table import BY_PAIRS, DISTANCES, METRICS


def flags_in(text):
    """The first flag of each option that is listed."""
    return re.findall(r"^  (-[\w-]+)", text.split("Common options:")[1], re.MULTILINE)


@pytest.mark.parametrize("columns", [80, 200])
@pytest.mark.parametrize("name", COMMAND_NAMES)
def test_help_fits_in_sixty_lines_and_points_to_the_rest(run, monkeypatch, name, columns):
    monkeypatch.setenv("COLUMNS", str(columns))
    short = run(name, "--help")
    full = run(name, "--help-all")
    assert short.status == full.status == 0
    assert len(short.out.splitlines()) <= 60
    assert "--help-all" in flags_in(short.out)
    assert set(flags_in(short.out)) <= set(flags_in(full.out))
    is_partial = len(flags_in(short.out)) < len(flags_in(full.out))
    assert (f"`ctxtree {name} --help-all` shows the rest" in short.out) == is_partial


@pytest.mark.parametrize("name", COMMAND_NAMES)
def test_help_all_lists_every_option_once(run, name):
    options = [option for option in parsed(name).commands[name].params if option.param_type_name == "option"]
    listed = flags_in(run(name, "--help-all").out)
    assert len(set(listed)) == len(listed) == len(options) + 1  # Typer adds --help
    assert all(set(option.opts) & set(listed) for option in options)


@pytest.mark.parametrize("name", COMMAND_NAMES)
def test_help_lists_the_options_of_its_example(run, name):
    description, options = run(name, "--help").out.split("Common options:")
    for flag in re.findall(r" (--?[a-z][\w-]*)", description.split("Example:")[1]):
        assert re.search(rf"^  (-[\w-]+, )?{flag}\b", options, re.MULTILINE), flag


def test_rare_options_wait_for_help_all(run):
    assert "--n-chains" not in run("train", "--help").out
    assert "--n-chains" in run("train", "--help-all").out
    assert "--case-column" in run("next", "--help").out
    assert "--case-column" not in run("scan", "--help").out


@pytest.mark.parametrize("flag", ["--help", "--help-all"])
@pytest.mark.parametrize("name", COMMAND_NAMES)
def test_help_has_an_example_and_short_sections(run, name, flag):
    text = run(name, flag).out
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
