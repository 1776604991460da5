"""The README's commands run, and the docs name only pages, headings and options that exist."""

import re
import shlex
import shutil
from pathlib import Path

import pytest

from ctxtree.cli.help import COMMANDS

ROOT = Path(__file__).parents[1]
PAGES = {path: path.read_text("utf-8") for path in [ROOT / "README.md", *(ROOT / "docs").rglob("*.md")]}


def test_the_readme_runs_on_files_of_the_repository(run, tmp_path, monkeypatch):
    shutil.copytree(ROOT / "docs" / "examples", tmp_path / "docs" / "examples")
    monkeypatch.chdir(tmp_path)
    readme = PAGES[ROOT / "README.md"]
    shell = "".join(re.findall(r"```sh\n(.*?)```", readme, re.DOTALL))
    done = [run(*shlex.split(line)) for line in re.findall(r"^ctxtree (.*)", shell, re.M)]
    assert [own.status for own in done] == [0, 0, 0]
    assert [row[1] for row in done[-1].rows[1:]] == ["membrane", "finger"]
    names = {}
    exec("".join(re.findall(r"```python\n(.*?)```", readme, re.DOTALL)), names)
    assert list(names["labels"]) == ["recipes"]
    assert names["cosines"].diagonal() == pytest.approx(1)
    assert len(set(zip(names["clusters"], names["known"].labels, strict=True))) == 3
    assert len(set(names["clusters"])) == 3


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.relative_to(ROOT).as_posix())
def test_links_lead_somewhere(page):
    for target, anchor in re.findall(r"\]\((?!https:)([^)#]*)#?([^)]*)\)", PAGES[page]):
        path = (page.parent / target).resolve() if target else page
        assert path.exists(), target
        if anchor:
            headings = re.findall(r"^#+ (.*)", PAGES[path], re.M)
            assert anchor in [re.sub(r"[^\w -]", "", own.lower()).replace(" ", "-") for own in headings]


def test_every_option_in_the_manual_exists(run):
    helps = "".join(run(name, "--help-all").out for names in COMMANDS.values() for name in names)
    for page, text in PAGES.items():
        if page.name not in ("benchmarks.md", "development.md"):  # these are about other programs
            ours = re.sub(r"(dask |benchmarks/run\.py).*", "", text)
            assert set(re.findall(r"--[a-z][\w-]+", ours)) <= set(re.findall(r"--[a-z][\w-]+", helps)), page
