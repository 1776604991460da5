"""What a short job imports, and what the cache of compiled code must notice."""

import ast
import subprocess
import sys
import threading
from pathlib import Path

import pytest

import ctxtree
from ctxtree import InputError
from ctxtree._support.compiled_cache import affects_compiled_code
from ctxtree._support.threads import map_threads

SOURCE = Path(ctxtree.__file__).parent
SHORT_JOB = """
import sys
import numba
of_numba = set(sys.modules)
import numpy as np
import ctxtree.counting.views, ctxtree.data.short_items, ctxtree.priors.dirichlet
from ctxtree._support.threads import map_threads
from ctxtree.data.settling import fit_alphabet
from ctxtree.tiles.runner import matrix

class LengthProduct:
    block_size = 1
    prepare = staticmethod(lambda items: items.lengths)
    compare = staticmethod(np.outer)

assert matrix(LengthProduct(), fit_alphabet(["ACGT", "AC"]), n_jobs=-1).tolist() == [[16, 8], [8, 4]]
assert "concurrent.futures.thread" not in sys.modules.keys() - of_numba
assert list(map_threads(abs, [-3], -1)) == [3]
print(*sys.modules)
"""


def test_a_short_job_imports_no_large_library():
    imported = set(subprocess.check_output([sys.executable, "-c", SHORT_JOB], text=True).split())
    large = {"joblib", "pandas", "psutil", "scipy.sparse", "scipy.special", "sklearn", "threadpoolctl"}
    assert not imported & large


def test_a_single_job_leaves_the_calling_thread_free_unless_one_thread_is_asked_for():
    def thread_of_job(n_jobs):
        [thread] = map_threads(lambda _: threading.current_thread(), [0], n_jobs)
        return thread

    assert thread_of_job(-1) is not threading.current_thread()
    assert thread_of_job(1) is thread_of_job(None) is threading.current_thread()
    with pytest.raises(InputError, match="must not be 0"):
        thread_of_job(0)


def names_in_compiled_functions(tree):
    """The names that their statements read. Annotations are not compiled."""
    for function in ast.walk(tree):
        if not isinstance(function, ast.FunctionDef):
            continue
        if not any(ast.unparse(decorator).startswith("jit") for decorator in function.decorator_list):
            continue
        nodes = [node for statement in function.body for node in ast.walk(statement)]
        annotations = [node.annotation for node in nodes if isinstance(node, ast.AnnAssign)]
        skipped = {node for annotation in annotations for node in ast.walk(annotation)}
        yield from (node.id for node in nodes if isinstance(node, ast.Name) and node not in skipped)


def files_of_imported_names(tree):
    for node in ast.walk(tree):
        if isinstance(node, ast.ImportFrom) and node.module.startswith("ctxtree."):
            place = SOURCE.joinpath(*node.module.split(".")[1:])
            for alias in node.names:
                files = [place.with_suffix(".py"), place / f"{alias.name}.py", place / "__init__.py"]
                yield alias.asname or alias.name, next(file for file in files if file.exists())


def test_the_cache_watches_every_file_that_compiled_code_reads_from():
    needed = set()
    for path in SOURCE.rglob("*.py"):
        tree = ast.parse(path.read_bytes())
        file_of = dict(files_of_imported_names(tree))
        needed.update(file_of.get(name, path) for name in names_in_compiled_functions(tree))
    assert {SOURCE / "data/alphabet.py", SOURCE / "counting/build.py"} <= needed
    assert not {path for path in needed if not affects_compiled_code(path.read_bytes())}
