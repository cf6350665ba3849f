"""The `tailcheck` command."""

from pathlib import Path

import click

from tailcheck._suite import run_suite
from tailstats import TextTable, commandline
from tailstats.workers import Workers


@click.command()
@click.option(
    "--out",
    required=True,
    type=click.Path(file_okay=False, path_type=Path),
    help="The report's folder.",
)
@click.option("--quick", is_flag=True, help="Fewer laws and samples.")
@click.option("--sources", multiple=True, help="A table of sources for Figure 1's third panel.")
@click.option("--only", default="", help="Run only the steps whose label holds this text.")
@click.option("--seed", type=click.IntRange(0), default=0, show_default=True)
@click.option("--workers", type=int, default=-1, help="Local processes; by default one a core.")
@click.option("--cluster", help="The address of a Dask scheduler to run on.")
@click.version_option(package_name="tailstats")
def command(
    out: Path,
    quick: bool,
    sources: tuple[str, ...],
    only: str,
    seed: int,
    workers: int,
    cluster: str | None,
) -> int:
    """Check the paper's claims and tailstats' intervals, and write index.html and results.json.

    The exit status is 1 if a check fails.
    """
    from tailcheck._harness.report import write_report
    from tailstats.files.sources import read_sources

    pool = Workers(workers, cluster, progress=True)
    tables = {}
    for path in sources:
        name = path if Path(path).name in tables else Path(path).name
        tables[name], notes = read_sources(path)
        for note in notes:
            click.echo(commandline.plain_text(f"{name}: {note}"), err=True)
    out.mkdir(parents=True, exist_ok=True)  # fail now, not after the run
    checks = run_suite(quick=quick, seed=seed, sources=tables, only=only, workers=pool)
    write_report(checks, out, {"quick": quick, "seed": seed})
    rows = [(check.name, check.verdict) for check in checks]
    click.echo(TextTable(("check", "verdict"), rows, remarks=[f"Report: {out / 'index.html'}"]))
    return int(any(check.kind == "check" and not check.passed for check in checks))


def main() -> None:
    commandline.run(command, "tailcheck")
