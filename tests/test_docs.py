"""Every example in the docs runs, and prints what the page says that it prints."""

import re
import runpy
import shlex
import sys
import types
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]
BLOCK = re.compile(r"^```(\w+)\n(.*?)^```", re.MULTILINE | re.DOTALL)
PAGES = [
    page
    for page in [ROOT / "README.md", *sorted((ROOT / "docs").rglob("*.md"))]
    if BLOCK.search(page.read_text(encoding="utf-8"))
]
PROGRAMS = ("tailstats", "extreme-bandits", "tailcheck")


@pytest.fixture(autouse=True)
def _in_an_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_page(page, run, capsys):
    script, output = types.ModuleType("__main__"), ""
    for language, block in BLOCK.findall(page.read_text(encoding="utf-8")):
        if language == "python":
            exec(compile(block, page.name, "exec"), vars(script))
            output = capsys.readouterr().out
        elif language == "sh":
            for command in map(shlex.split, re.split(r"\n| && ", block.strip())):
                if command[0] in PROGRAMS:
                    status, output, errors = run(*command)
                    assert status == 0, errors
        else:
            assert block in output
        for verdict in re.findall(r".*FAILED", output):  # only those that the page shows
            assert verdict in page.read_text(encoding="utf-8")


def test_the_example_that_picks_a_model(monkeypatch, capsys):
    monkeypatch.setattr(sys, "argv", ["", "4"])
    runpy.run_path(str(ROOT / "docs" / "examples" / "model_families.py"), run_name="__main__")
    assert re.search(r"Accuracy 0\.\d+ from \w+", capsys.readouterr().out)


@pytest.mark.parametrize(
    ("example", "argument"), [("restarts.py", "2"), ("monitoring.py", "out.png")]
)
def test_example(example, argument, monkeypatch, capsys):
    monkeypatch.setattr(sys, "argv", [example, argument])
    runpy.run_path(str(ROOT / "docs" / "examples" / example), run_name="__main__")
    assert re.search(r"AdaptiveHunter +\d.*\nEvenAllocation +\d", capsys.readouterr().out)
