"""A stream that is learning saves its state when a signal ends it."""

import os
import signal
import subprocess
import sys

import pytest

import ctxtree

pytestmark = pytest.mark.skipif(os.name != "posix", reason="needs signals and pipes")

PROGRAM = """
import os, signal, sys
import ctxtree
from ctxtree.cli import main
from ctxtree.models.smoothed.stream import Stream

def signalling(function, name):
    def call(*arguments):
        os.kill(os.getpid(), getattr(signal, name))
        return function(*arguments)
    return call

signal.signal(signal.SIGHUP, signal.SIG_DFL)
signal.signal(signal.SIGINT, signal.default_int_handler)
{change}
sys.exit(main())
"""


@pytest.fixture
def start(tmp_path):
    model = ctxtree.SmoothedTree(depth=2).fit([["open", "close"]])
    ctxtree.save(model, tmp_path / "model")
    started = []

    def process(change="", **streams):
        words = ["next", "model", "-", "--follow", "--top", "1", "--save", "stream"]
        streams = dict.fromkeys(["stdin", "stdout", "stderr"], subprocess.PIPE) | streams
        program = PROGRAM.format(change=change)
        started.append(subprocess.Popen([sys.executable, "-c", program, *words], cwd=tmp_path, **streams))
        return started[-1]

    yield process
    for each in started:
        with each:
            each.kill()


def send(process, event):
    process.stdin.write(event + b"\n")
    process.stdin.flush()


def assert_learned(folder):
    expected = ctxtree.load(folder / "model").stream()
    expected.update("1", "pay")
    assert ctxtree.load(folder / "stream").predict_proba("1") == pytest.approx(expected.predict_proba("1"))


@pytest.mark.parametrize(("name", "status"), [("SIGTERM", -15), ("SIGHUP", -1), ("SIGINT", 130)])
def test_while_it_waits_for_input(start, tmp_path, name, status):
    process = start()
    send(process, b"pay")
    assert process.stdout.readline().startswith(b"id")
    assert process.stdout.readline()
    process.send_signal(getattr(signal, name))
    assert process.wait(60) == status
    assert process.stderr.read() == b""
    assert_learned(tmp_path)


def test_within_an_update_and_again_while_it_saves(start, tmp_path):
    process = start(
        "Stream._learn = signalling(Stream._learn, 'SIGTERM')\n"
        "Stream._state = signalling(Stream._state, 'SIGHUP')"
    )
    send(process, b"pay")
    assert process.wait(60) == -signal.SIGTERM
    assert_learned(tmp_path)


def test_when_the_pipe_goes_first(start, tmp_path):
    process = start("Stream._state = signalling(Stream._state, 'SIGTERM')")
    process.stdout.readline()
    process.stdout.close()
    send(process, b"pay")
    assert process.wait(60) == -signal.SIGTERM
    assert_learned(tmp_path)


def test_when_its_terminal_is_closed(start, tmp_path):
    ours, its = os.openpty()
    take_terminal = "import fcntl, termios; fcntl.ioctl(0, termios.TIOCSCTTY, 0)"
    process = start(take_terminal, stdin=its, stdout=its, stderr=its, start_new_session=True)
    os.close(its)
    os.write(ours, b"pay\n")
    shown = b""
    while b"1\t1\t" not in shown:
        shown += os.read(ours, 1000)
    os.close(ours)
    assert process.wait(60) == -signal.SIGHUP
    assert_learned(tmp_path)


def test_a_hangup_that_is_ignored_stays_so(start, tmp_path):
    process = start("signal.signal(signal.SIGHUP, signal.SIG_IGN)")
    process.stdout.readline()
    process.send_signal(signal.SIGHUP)
    process.communicate(b"pay\n", 60)
    assert process.returncode == 0
    assert_learned(tmp_path)
