"""What import-linter does not check: private members stay within their package, and folders stay small."""

import ast
from collections import Counter, defaultdict
from pathlib import Path

import ctxtree

SOURCE = Path(ctxtree.__file__).parent
# Those of named tuples, and the hooks that _support/state.py asks every stored class for.
PROTOCOLS = {"_asdict", "_fields", "_make", "_replace", "_state", "_restore", "_from_state"}
MOST_FILES = 24


def is_private(name):
    return name.startswith("_") and not name.endswith("__") and name not in PROTOCOLS


def is_self(value):
    return isinstance(value, ast.Name | ast.Call) and ast.unparse(value) in ("self", "cls", "super()")


def test_no_package_uses_the_private_members_of_another():
    defined, used = defaultdict(set), set()
    for path in SOURCE.rglob("*.py"):
        package = path.relative_to(SOURCE).parts[0]
        for node in ast.walk(ast.parse(path.read_text(encoding="utf-8"))):
            if isinstance(node, ast.FunctionDef | ast.ClassDef):
                defined[package].add(node.name)
            elif isinstance(node, ast.Name) and isinstance(node.ctx, ast.Store):
                defined[package].add(node.id)
            elif isinstance(node, ast.Attribute) and is_self(node.value):
                defined[package].add(node.attr)
            elif isinstance(node, ast.Attribute):
                used.add((package, node.attr))
            elif isinstance(node, ast.ImportFrom):
                used.update((package, alias.name) for alias in node.names)
    assert not {
        (package, name) for package, name in used if is_private(name) and name not in defined[package]
    }


def test_no_folder_is_crowded():
    files = (path for path in SOURCE.rglob("*") if path.is_file() and "__pycache__" not in path.parts)
    sizes = Counter(path.parent.relative_to(SOURCE) for path in files)
    assert not {folder: size for folder, size in sizes.items() if size > MOST_FILES}


def test_the_tests_folders_mirror_the_sources():
    tests = Path(__file__).parent
    folders = {path.parent.relative_to(tests) for path in tests.rglob("test_*.py")} - {Path("released")}
    assert all((SOURCE / folder).is_dir() for folder in folders)
