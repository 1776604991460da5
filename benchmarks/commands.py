"""The commands as a user meets them: start-up, the demo, train and predict, and Ctrl-C.

With --wheel or --git, ctxtree is first installed in a new environment, which needs uv.
"""

import csv
import os
import signal
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from common import fasta, parser, timed
from sklearn.metrics import roc_auc_score

ROOT = Path(__file__).resolve().parent.parent


def call(*words, **options):
    return subprocess.run(
        list(map(str, words)), check=True, stdout=subprocess.PIPE, text=True, **options
    ).stdout


def installed(folder, git):
    call("uv", "venv", "-q", "--python", sys.executable, folder / "env")
    if not git:
        call("uv", "build", "-q", "--wheel", "-o", folder, ROOT)
    package = f"git+{ROOT.as_uri()}" if git else next(folder.glob("*.whl"))
    call("uv", "pip", "install", "-q", "--python", folder / "env", package)
    return folder / "env" / "bin" / "ctxtree"


def start_up(program, folder, _data):
    options = {"cwd": folder, "env": os.environ | {"NUMBA_CACHE_DIR": str(folder / "cache")}}
    options["env"].pop("PYTHONDONTWRITEBYTECODE", None)
    _, first = timed(lambda: call(program, "demo", "-q", **options))
    text, second = timed(lambda: call(program, "demo", "-q", **options))
    helps = [timed(lambda: call(program, "--help", **options))[1] for _ in range(5)]
    print(next(line for line in text.splitlines() if "Rand" in line))
    print(f"demo: {first:.1f} s the first time (target 60), {second:.1f} s after (target 10)")
    print(f"--help: {statistics.median(helps):.2f} s, median of five (target 0.5)")


def secreted(program, folder, data):
    train, test, model = data / "secreted" / "train.fasta", data / "secreted" / "test.fasta", folder / "model"
    _, training = timed(lambda: call(program, "train", train, "--label-field", "secreted", "-o", model))
    table, predicting = timed(lambda: call(program, "predict", model, test))
    scores = [float(row["score_1"]) for row in csv.DictReader(table.splitlines(), delimiter="\t")]
    auc = roc_auc_score(fasta(test, "secreted")[1], scores)
    print(f"secreted: AUC {auc:.3f} (target 0.87); train {training:.1f} s, predict {predicting:.1f} s")


def interrupt(program, folder, data):
    model = folder / "interrupted" / "model"
    model.parent.mkdir()
    model.write_text("earlier")
    waits = []
    for delay in (0.5, 2, 4, 8, 16):
        with subprocess.Popen(
            [program, "train", "-q", data / "c50" / "train.jsonl.gz", "-o", model],
            preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
        ) as process:
            time.sleep(delay)
            process.send_signal(signal.SIGINT)
            waits.append(timed(process.wait)[1])
    intact = [path.read_bytes() for path in model.parent.iterdir()] == [b"earlier"]
    print(f"Ctrl-C during train: at most {max(waits):.2f} s in {len(waits)} tries; old file intact: {intact}")


if __name__ == "__main__":
    parts = {part.__name__: part for part in (start_up, secreted, interrupt)}
    arguments = parser(__doc__)
    arguments.add_argument("--only", choices=parts)
    arguments.add_argument("--wheel", action="store_true", help="install from a wheel of this checkout")
    arguments.add_argument("--git", action="store_true", help="install from this checkout's git URL")
    given = arguments.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        fresh = given.wheel or given.git
        program = installed(Path(scratch), given.git) if fresh else Path(sys.executable).with_name("ctxtree")
        for name in [given.only] if given.only else parts:
            parts[name](program, Path(scratch), given.data.resolve())
