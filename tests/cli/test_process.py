"""The command line as a process: its start, its pipes and Ctrl-C."""

import os
import signal
import subprocess
import sys

import pytest
from released.surface import parsed

from ctxtree import __version__
from ctxtree.cli.help import COMMAND_NAMES

pytestmark = pytest.mark.skipif(os.name != "posix", reason="needs signals and pipes")


def start(body, *words, **streams):
    """The program, with `body` in place of the work of `ctxtree cluster`."""
    program = f"""
import signal, sys
from ctxtree.cli.commands import cluster
from ctxtree.cli import main
from ctxtree.cli.options.files import OutputOptions
signal.signal(signal.SIGINT, signal.default_int_handler)
def command(out: OutputOptions):
    {body}
cluster.command = command
sys.exit(main())
"""
    streams = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE} | streams
    return subprocess.Popen([sys.executable, "-c", program, "cluster", *words], **streams)


def test_help_imports_nothing_heavy():
    program = f"""
import sys
from ctxtree.cli import main
assert main(["--help"]) == 0 and all(main([name, "--help"]) == 0 for name in {COMMAND_NAMES})
print(sorted({{"scipy", "numba", "sklearn", "matplotlib", "Bio", "pandas", "rich"}} & set(sys.modules)))
"""
    assert subprocess.check_output([sys.executable, "-c", program], text=True).splitlines()[-1] == "[]"


def test_only_the_command_that_is_named_is_built(run):
    assert list(parsed("predict", "tree").commands) == ["predict"]
    assert "'predict'" in run("predikt").err


def test_version_and_usage_errors(run):
    assert run("--version").out == f"ctxtree {__version__}\n"
    for words in (["clusters"], ["cluster"], ["cluster", "a", "-k", "two"]):
        done = run(*words)
        assert done.status == 2
        assert "Error" in done.err


def test_a_reader_that_stops_early_is_not_an_error():
    with start("out.write(['n'], ([n] for n in range(10**9)))") as process:
        assert process.stdout.readline() == b"n\n"
        process.stdout.close()
        assert (process.stderr.read(), process.wait(60)) == (b"", 0)


@pytest.mark.skipif(not os.path.exists("/dev/full"), reason="needs a device that is always full")
def test_a_full_disk_under_standard_output():
    with open("/dev/full", "w") as full, start("out.write(['n'], [[1]])", stdout=full) as process:
        assert (process.stderr.read(), process.wait(60)) == (b"Error: No space left on device\n", 1)


def test_ctrl_c_ends_a_call_that_never_looks_for_it(write, tmp_path):
    # This sum runs in C, with the GIL, for hours.
    rows = "([sum(range(n))] for n in (1, 10**13) if not print('busy', flush=True))"
    with start(f"out.write(['n'], {rows})", "-o", write("out.tsv", "old")) as process:
        try:
            assert process.stdout.readline() == process.stdout.readline() == b"busy\n"
            process.send_signal(signal.SIGINT)
            assert (process.wait(30), process.stderr.read()) == (-signal.SIGINT, b"")
        finally:
            process.kill()
    assert {path.name: path.read_text() for path in tmp_path.iterdir()} == {"out.tsv": "old"}
