from types import SimpleNamespace

import pytest

from ctxtree.cli import main


@pytest.fixture
def write(tmp_path):
    """Saves text or bytes, exactly, under a name."""

    def write(name, content):
        path = tmp_path / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return path

    return write


@pytest.fixture
def run(capsys):
    """Runs a command in this process."""

    def run(*words):
        status = main(words)
        out, err = capsys.readouterr()
        return SimpleNamespace(
            status=status, out=out, err=err, rows=[r.split("\t") for r in out.splitlines()]
        )

    return run
