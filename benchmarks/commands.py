"""The commands as a new user meets them: installed from a wheel into a new environment, which needs uv."""

import os
import subprocess
import sys
import tempfile
from functools import partial
from pathlib import Path

from common import duration, median_times, timed

ROOT = Path(__file__).resolve().parent.parent


def call(*words, **options):
    return subprocess.run(words, check=True, stdout=subprocess.PIPE, text=True, **options).stdout


def installed(source, name):
    """The folder of programs of a new environment."""
    call("uv", "venv", "-q", "--python", sys.executable, name)
    call("uv", "pip", "install", "-q", "--compile-bytecode", "--python", name, source)
    return Path(name, "bin").resolve()


def from_nothing(program, *words):
    with tempfile.TemporaryDirectory() as cache:
        call(program, *words, env=os.environ | {"NUMBA_CACHE_DIR": cache})


def compared(job, peer, *functions, repeats):
    ours, theirs = median_times(*functions, repeats=repeats)
    return job, duration(ours), f"{peer}: {duration(theirs)}", f"{ours / theirs:.2f}"


def start_up(options):
    os.environ.pop("PYTHONPATH", None)
    programs = installed(ROOT, "new")
    program, examples = programs / "ctxtree", ROOT / "docs" / "examples"
    imports = partial(call, programs / "python", "-c", "import numba")
    yield "`--help`", duration(*median_times(partial(call, program, "--help"))), "", ""
    for run in "first", "second":
        yield f"`demo`, {run} run", duration(timed(partial(call, program, "demo", "-q"))[1]), "", ""
    for kind, known, one in (
        ("DNA", [options.data / "ctcf/train.fasta", "--label-field", "label"], ">a\n" + "ACGTTGCA" * 12),
        ("proteins", [examples / "proteins.fasta", "--label-field", "family"], ">a\nMKVLAAGIVGLLLAQCSHEPRW"),
        ("texts", [examples / "texts"], "Stir the flour into the butter, and bake for an hour."),
    ):
        train = "train", "-q", *known, "-o", "model"
        cold = timed(partial(from_nothing, program, *train))[1]
        yield f"First `train` on {kind}, with compilation", duration(cold), "", ""
        Path("one").write_text(one)
        call(program, *train)
        predict = partial(call, program, "predict", "-q", "model", "one")
        predict()  # compiles
        yield compared(f"`predict` on one record of {kind}", "importing Numba", predict, imports, repeats=7)
