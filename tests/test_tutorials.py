"""Every command and program in the tutorials runs, and prints what the page shows."""

import re
import shlex
import shutil
from pathlib import Path

import pytest

DOCS = Path(__file__).parents[1] / "docs"


@pytest.mark.parametrize("name", sorted(page.stem for page in (DOCS / "tutorials").glob("*.md")))
def test_tutorial(run, tmp_path, monkeypatch, name):
    monkeypatch.chdir(shutil.copytree(DOCS / "examples", tmp_path / "examples"))
    page = (DOCS / "tutorials" / f"{name}.md").read_text(encoding="utf-8")
    commands = re.findall(r"^\$ ctxtree (.*)\n([^$`]*)", page, re.MULTILINE)
    assert len(commands) == page.count("$ ") > 0
    for command, shown in commands:
        words = shlex.split(command)
        done = run(*words)
        assert done.status == 0, f"{command}\n{done.err}"
        assert done.out or "-o" in words
        if shown:
            pattern = re.escape(shown).replace(re.escape("..."), ".*")
            assert re.fullmatch(pattern, done.out, re.DOTALL), f"{command}\n{done.out}"
        if words[0] == "score":
            assert max(done.rows[1:], key=lambda row: float(row[-1]))[0] == "n3"
    [program] = re.findall(r"```python\n(.*?)```", page, re.DOTALL)
    exec(program, {})
