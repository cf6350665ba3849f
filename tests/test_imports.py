"""Imports point one way, and use only the other package's public names."""

import ast
import subprocess
import sys
from importlib import import_module
from pathlib import Path

import pytest

PACKAGES = ["tailstats", "extreme_bandits", "tailcheck"]


def names_used(package):
    """Yield every dotted name that the package imports, or reads from a module."""
    for path in Path(import_module(package).__file__).parent.rglob("*.py"):
        for node in ast.walk(ast.parse(path.read_text(encoding="utf-8"))):
            if isinstance(node, ast.Import):
                yield from (alias.name for alias in node.names)
            elif isinstance(node, ast.ImportFrom):
                yield from (f"{node.module}.{alias.name}" for alias in node.names)
            elif isinstance(node, ast.Attribute):
                yield ast.unparse(node)


@pytest.mark.parametrize("package", PACKAGES)
def test_imports_point_one_way(package):
    foreign = {
        name for name in names_used(package) if name.split(".")[0] in set(PACKAGES) - {package}
    }
    assert {name.split(".")[0] for name in foreign} == set(PACKAGES[: PACKAGES.index(package)])
    assert [name for name in foreign if "._" in name] == []


def test_tailstats_loads_only_numpy_and_scipy():
    program = (
        "import sys, scipy.stats; before = set(sys.modules); import tailstats;"
        "tailstats.fit(range(100)).summary();"
        "print(*{name.split('.')[0] for name in set(sys.modules) - before})"
    )
    loaded = subprocess.check_output([sys.executable, "-c", program], text=True).split()
    assert set(loaded) - sys.stdlib_module_names - {"numpy", "scipy"} == {"tailstats"}


@pytest.mark.parametrize("package", PACKAGES)
def test_types_are_shipped(package):
    assert Path(import_module(package).__file__).with_name("py.typed").exists()
