"""Write a run as one self-contained page and as JSON."""

import platform
from collections.abc import Sequence
from importlib import metadata, resources
from pathlib import Path
from typing import Any

import jinja2
import matplotlib.pyplot as plt

from tailcheck._harness.check import FALSE_ALARM_RATE, Check
from tailstats.commandline import embedded, to_json, write_atomically

_LISTS = {
    "check": "checks",
    "expected failure": "expected_failures",
    "comparison": "comparisons",
    "measurement": "measurements",
}


def _picture(check: Check) -> str:
    figure, ax = plt.subplots(figsize=(8.5, 4.2), layout="constrained")
    check.plot(ax)
    return embedded(figure)


def write_report(checks: Sequence[Check], folder: Path, settings: dict[str, Any]) -> None:
    """Write ``index.html`` and ``results.json``, each whole or not at all."""
    packages = ("tailstats", "numpy", "scipy", "statsmodels")
    versions = {"python": platform.python_version()} | {p: metadata.version(p) for p in packages}
    run = settings | {"false_alarm_rate": FALSE_ALARM_RATE, "versions": versions}
    lists = {key: [c.to_dict() for c in checks if c.kind == kind] for kind, key in _LISTS.items()}
    source = resources.files(__package__).joinpath("report.html").read_text(encoding="utf-8")
    page = jinja2.Template(source, autoescape=True).render(
        run | lists, sections=[(check, _picture(check)) for check in checks]
    )
    folder.mkdir(parents=True, exist_ok=True)
    write_atomically(folder / "results.json", to_json(run | lists).encode())
    write_atomically(folder / "index.html", page.encode())
