"""The command's arguments, and its output."""

from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

import tailstats
from tailstats import commandline
from tailstats._fitting.compare import Comparison, FitTable
from tailstats._fitting.options import METHOD_NAMES, Options
from tailstats._report.result import TailFit
from tailstats._sample.observations import Tail

if TYPE_CHECKING:
    from tailstats.files import Reading


@click.group()
@click.version_option(package_name="tailstats")
def command() -> None:
    """How heavy is the tail, and how bad can it get?"""


@command.command()
@commandline.plot_option
def demo(plot: Path | None) -> None:
    """Fit a simulated sample whose true tail is known."""
    law, size = tailstats.laws.burr(1.5, 1), 20_000
    result = tailstats.fit(law.rvs(size, random_state=0))
    click.echo(f"This sample is simulated: {size:,} draws from a Burr law.\n\n{result}\n")
    click.echo(
        f"The truth: alpha = {law.alpha:g}, C = {law.C:g}, and {law.isf(1e-6):,.0f} is exceeded "
        "once in 1,000,000.\nFor your own data, run: tailstats fit FILE"
    )
    if plot:
        commandline.save_figure(result.plot(title="Simulated Burr sample"), plot)


def _show(
    fits: dict[str, TailFit],
    failures: list[str],
    notes: list[str],
    opinions: FitTable | None,
    as_json: bool,
) -> None:
    several = Comparison(fits, failures) if len(fits) + len(failures) > 1 else None
    (name, first), *_ = fits.items()
    if as_json:
        found: dict[str, Any] = first.to_dict() | {"column": name}
        if several is not None:
            found = {"fits": several.to_dict(), "heaviest": several.heaviest, "failures": failures}
        if opinions is not None:
            found["second_opinions"] = opinions.to_dict()
        click.echo(commandline.to_json(found | {"file_notes": notes}))
        return
    blocks = [f"{commandline.plain_text(name)}\n{result}" for name, result in fits.items()]
    blocks += [str(table) for table in (several, opinions) if table is not None]
    if notes:
        blocks.append("\n".join(map(commandline.plain_text, notes)))
    click.echo("\n\n".join(blocks))


@command.command()
@click.argument("files", nargs=-1, required=True)
@click.option(
    "--column", "columns", multiple=True, help="The column to fit; repeat it for several."
)
@click.option("--all-columns", "every", is_flag=True, help="Fit every numeric column.")
@click.option("--by", help="Fit each group of this column, and compare them.")
@click.option("--weights", help="A column that counts how often each value was seen.")
@click.option("--censored", help="A column that is true or 1 where a value is a lower bound.")
@click.option(
    "--missing", type=float, multiple=True, help="A code for no value; it can be repeated."
)
@click.option("--bounds", type=float, nargs=2, help="Limits that no value can pass; inf for none.")
@click.option("--tail", type=click.Choice(["right", "left", "both"]), default="right")
@click.option("--confidence-level", type=float, default=0.95, show_default=True)
@click.option("--independent", is_flag=True, help="The order of the rows is not time.")
@click.option("--method", type=click.Choice(METHOD_NAMES), default="average", show_default=True)
@click.option("--b", type=float, help="A lower bound on the second-order parameter.")
@click.option("--k", type=int, help="With --method: use the k largest values.")
@click.option("--threshold", type=float, help="With --method: use the values above this.")
@click.option("--second-opinions", is_flag=True, help="Show every method side by side.")
@click.option("--json", "as_json", is_flag=True, help="Print JSON, with null for infinity.")
@commandline.plot_option
@commandline.reading_options
def fit(
    files: tuple[str, ...],
    tail: Tail,
    second_opinions: bool,
    as_json: bool,
    plot: Path | None,
    reading: "Reading",
    **options: Any,
) -> None:
    """Fit the tail of a column of FILES, read as parts of one table; - is standard input.

    Formats: CSV, TSV, gzipped text, Parquet, Excel and .npy. Large files are streamed.
    """
    from tailstats._cli.collect import Collector, Selection, expand

    selection = Selection(**{name: options.pop(name) for name in Selection.__dataclass_fields__})
    place = {name: options[name] for name in ("k", "threshold")}
    if second_opinions and options["method"] == "average":
        options |= dict.fromkeys(place)  # they are meant for the other methods
    Options(**{name: options[name] for name in Options.__dataclass_fields__})  # fail before reading
    collector = Collector(selection, tail)
    collector.read(expand(files), reading)
    if second_opinions and len(collector.samples) > 1:
        raise ValueError("--second-opinions takes one column and no groups")
    fits, failures = {}, []
    for name, sample in collector.samples.items():
        try:
            fits[name] = sample.fit(options)
        except ValueError as error:
            failures.append(f"no fit for {name!r}: {error}")
    if not fits:
        raise ValueError(failures[0])
    opinions = None
    if second_opinions:
        opinions = tailstats.second_opinions(*fits.values(), **place)
    _show(fits, failures, collector.notes, opinions, as_json)
    if plot:
        from tailstats._report.plots import page

        commandline.save_figure(page(fits), plot)
    if failures:
        raise ValueError(f"{len(failures)} of {len(collector.samples)} failed; {failures[0]}")


def main() -> None:
    commandline.run(command, "tailstats")
