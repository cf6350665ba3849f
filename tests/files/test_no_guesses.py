"""Files that invite a guess give the right result, or name the cause and the remedy."""

import gzip
import json

import numpy as np
import openpyxl
import pandas as pd
import pytest

from tailstats.dates import read_times
from tailstats.laws import pareto

X = (30 * pareto(2).rvs(200, 0)).round(2)
ROWS = "id,loss\n" + "".join(f"c{number},{x}\n" for number, x in enumerate(X))
HOURS = pd.date_range("2018-11-01", periods=900, freq="h")


@pytest.fixture
def fit(run, tmp_path, monkeypatch):
    """The JSON for a file with this content, or else the error."""
    monkeypatch.chdir(tmp_path)

    def call(name, content, *options):
        if content is not None:
            (tmp_path / name).write_text(content)
        status, output, errors = run("tailstats", "fit", name, *options, "--json")
        return errors if status else json.loads(output)

    return call


@pytest.mark.parametrize(
    ("layout", "needs_help"),
    [
        ("%Y%m%d%H", False),
        ("%Y%m%d%H%M", False),
        ("%Y%m%d%H%M%S", False),
        ("%a %d/%m/%Y %H:%M", False),
        ("%Y-%m-%d %H:%M:%S UTC", False),
        ("%y%m%d%H%M", True),
        ("%m/%d/%y %H:%M", True),
        ("%d/%b/%Y:%H:%M:%S +0000", True),
    ],
)
def test_one_format_serves_a_column(layout, needs_help):
    texts, seconds = HOURS.strftime(layout), HOURS.as_unit("s").asi8
    assert read_times("t", texts, time_format=layout) == pytest.approx(seconds, abs=0.1)
    if needs_help:
        with pytest.raises(ValueError, match="--time-format"):
            read_times("t", texts)
    else:
        assert read_times("t", texts) == pytest.approx(seconds, abs=0.1)


def test_no_part_of_a_date_is_guessed(fit):
    with pytest.raises(ValueError, match="whole date"):
        read_times("t", ["10:00:00", "11:00:00"])
    assert read_times("t", ["1936-03-00", "1941-02-07"])[0] == read_times("t", ["1936-03"])[0]
    text = pd.DataFrame({"t": HOURS[:200].strftime("%y%m%d%H"), "x": X}).to_csv(index=False)
    assert "--time-format" in fit("a.csv", text, "--time", "t")
    assert fit("a.csv", text, "--time", "t", "--time-format", "%y%m%d%H")["values_per_year"] == 8766


def test_a_calendar_of_360_days():
    days = [f"1990-{month:02}-{day:02}" for month in range(1, 13) for day in range(1, 31)]
    assert np.diff(read_times("t", days)) == pytest.approx(365.25 * 86400 / 360)


@pytest.mark.parametrize(
    "foot", [f"Average,{X.mean():.2f}\nTotal,{X.sum():.2f}\n", f"Total,{1.003 * X.sum():.0f}\n"]
)
def test_a_total_is_named_and_can_be_kept(fit, foot):
    assert "row of totals" in fit("a.csv", ROWS + foot)
    assert fit("a.csv", ROWS + foot, "--keep-totals")["n"] > 200


def test_a_commented_row_and_a_footer_are_counted(fit):
    aligned = ROWS.replace(",", "   ") + "----------\n200 rows in all\n"
    for text in ROWS + "# c200,99999\n", aligned:
        found = fit("a.txt", text)
        assert (found["n"], "skipped" in str(found["file_notes"])) == (200, True)


def test_labels_are_text(fit, tmp_path):
    frame = pd.DataFrame({"g": ["1.1", "1.10"] * 100, "x": X})
    assert fit("a.csv", frame.to_csv(index=False), "--column", "x", "--where", "g=1.10")["n"] == 100
    frame.assign(g=["007", "7"] * 100).to_parquet(tmp_path / "parts", partition_cols=["g"])
    assert set(fit("parts", None, "--by", "g")["fits"]) == {"007", "7"}


def test_what_is_not_a_table_of_values_is_named(fit):
    scrape = "# TYPE t histogram\n" + "".join(f't_bucket{{le="{k}"}} {k * k}\n' for k in range(60))
    assert "Prometheus" in fit("a.txt", scrape)
    assert "'lot 49.79'" in fit(
        "a.csv", "id;v\n" + "".join(f"c;lot {x}\n" for x in X), "--column", "v"
    )
    assert "looks like JSON" in fit("a.log", "".join(f'{{"t": 1, "v": {x}}}\n' for x in X))


@pytest.mark.parametrize("currency", ["USD ", "R$ ", "₹"])
def test_a_currency_before_the_number(fit, currency):
    written = "id,loss\n" + "".join(f"c{number},{currency}{x}\n" for number, x in enumerate(X))
    assert fit("a.csv", written)["xi"] == fit("a.csv", ROWS)["xi"]


def test_a_short_header_is_padded_only_for_row_names(fit):
    split = "".join(f"c{number},{x:.2f}\n".replace(".", ",") for number, x in enumerate(X))
    assert "2 names, but the rows have 3 cells" in fit("a.csv", "id,loss\n" + split)
    printed = pd.DataFrame({"kind": "a", "loss": X}, [f"c{i}" for i in range(200)]).to_string()
    assert fit("a.txt", printed)["xi"] == fit("a.csv", ROWS)["xi"]
    named = "".join(f'"c{number}","a",{x}\n' for number, x in enumerate(X))
    assert fit("a.csv", '"kind","loss"\n' + named)["xi"] == fit("a.csv", ROWS)["xi"]


def test_notes_on_a_station_are_not_values(fit):
    rows = "".join(f"{hour},{x}\n" for hour, x in zip(HOURS, X, strict=False))
    notes = "Station,Rome\nElevation,21000\n"
    assert "'Elevation'" in fit("a.csv", notes + rows)
    assert "--header-row" in fit("a.csv", notes + "date,rain\n" + rows)


def test_a_second_header_in_another_order(fit):
    first, second = (
        "".join(f"{a},{b}\n" for a, b in pairs) for pairs in (np.c_[X, -X], np.c_[-X, X])
    )
    assert "another order" in fit("a.csv", f"a,b\n{first}b,a\n{second}", "--column", "a")


@pytest.mark.parametrize(
    ("head", "row", "foot"),
    [
        (" id | loss\n----+-----\n", " c | {}\n", "(200 rows)\n"),
        ("+--+--+\n| id | loss |\n+--+--+\n", "| c | {} |\n", "+--+--+\n200 rows in set (0 sec)\n"),
    ],
    ids=["psql", "mysql"],
)
def test_a_databases_table(fit, head, row, foot):
    table = head + "".join(map(row.format, X)) + foot
    assert fit("a.txt", table, "--column", "loss")["xi"] == fit("a.csv", ROWS)["xi"]


@pytest.mark.parametrize(
    ("document", "column"),
    [
        ({"prices": [[1546300800 + i, x] for i, x in enumerate(X)]}, "prices.1"),
        ([{"pages": "1"}, [{"value": x} for x in X]], "value"),
        ({i: {"loss": x, "kind": "a"} for i, x in enumerate(X)}, "loss"),
        ({0: dict(enumerate(X))}, "0"),
    ],
    ids=["pairs", "after a summary", "by index", "by column"],
)
def test_layouts_of_json(fit, document, column):
    found = fit("a.json", json.dumps(document), "--column", column)
    assert (found["n"], found["xi"]) == (200, fit("a.csv", ROWS)["xi"])


def test_buckets_in_the_order_of_their_text(fit):
    rows = ["0.5,600", "1,900", "2.5,980", "10,999", "+Inf,1000"]
    options = "--column", "le", "--weights", "n", "--cumulative"
    one, other = (
        fit("a.csv", "\n".join(["le,n", *some]), *options) for some in (rows, sorted(rows))
    )
    assert one["answers"] == other["answers"]


@pytest.mark.parametrize("indent", [None, 1])
def test_a_dotted_name_reaches_into_a_document(fit, indent):
    runs = [{"name": name, "mean": 1.5, "times": X.tolist()} for name in "ab"]
    text = json.dumps({"results": runs}, indent=indent)
    assert "'results.times'" in fit("a.json", text)
    found = fit("a.json", text, "--column", "results.times", "--by", "results.name")
    assert [one["n"] for one in found["fits"].values()] == [200, 200]
    assert fit("a.json", json.dumps({"data": [{"v": x} for x in X]}, indent=indent))["n"] == 200


def test_limits_are_refused(fit, tmp_path):
    (tmp_path / "a.jsonl.gz").write_bytes(gzip.compress(b'{"x": 1}\n{"x": "' + b"a" * 5_000_000))
    assert "line 2 is too long" in fit("a.jsonl.gz", None)
    book = openpyxl.Workbook()
    book.active["A1"], book.active["Z1048576"] = 1, " "
    book.save(tmp_path / "a.xlsx")
    assert "stray cell" in fit("a.xlsx", None)


def test_a_merged_year_labels_its_rows(fit, tmp_path):
    book = openpyxl.Workbook()
    for row in [("year", "loss"), *zip(np.repeat([2020, 2021], 100).tolist(), X, strict=True)]:
        book.active.append(row)
    for cells in "A2:A101", "A102:A201":
        book.active.merge_cells(cells)
    book.save(tmp_path / "a.xlsx")
    assert set(fit("a.xlsx", None, "--by", "year")["fits"]) == {"2020", "2021"}


DAYS = pd.date_range("2019-01-01", periods=100).strftime("%Y-%m-%d").tolist()
VALUES = (10 + 10 * np.random.default_rng(0).pareto(2.5, 100)).round(2).tolist()
DATED = "date,v\n" + "".join(f"{day},{v}\n" for day, v in zip(DAYS, VALUES, strict=True))


@pytest.mark.parametrize(
    "row", ["Total,5000", "Source: Agency, 2021", "#2019-10-28,9999", "Count,100"]
)
def test_a_footer_with_a_number_is_no_value(fit, row):
    assert "data row 101" in fit("a.csv", f"{DATED}{row}\n", "--column", "v")
    assert fit("a.csv", f"{DATED}{row}\n", "--column", "v", "--keep-totals")["n"] == 101


def test_files_joined_end_to_end(fit):
    assert fit("a.csv", DATED * 2, "--time", "date")["n"] == 200


def test_two_rows_under_a_given_header(fit):
    text = "TOA5,logger\n" + DATED.replace("v\n", "v\nTS,m/s\n,Max\n")
    assert fit("a.csv", text, "--header-row", 2, "--time", "date")["n"] == 100


def test_two_digit_years_make_one_stretch():
    short, long = ([f"15-06-{c}{year}" for year in range(30, 100)] for c in ("", "19"))
    assert read_times("t", short, time_format="%d-%m-%y").tolist() == read_times("t", long).tolist()
    with pytest.raises(ValueError, match="four digits"):
        read_times("t", [f"{year:02}" for year in range(100)], time_format="%y")


def test_a_year_and_a_month_are_no_decimal():
    with pytest.raises(ValueError, match="a year and a month"):
        read_times("t", [1970 + month / 100 for month in range(1, 13)])


@pytest.mark.parametrize(
    "document",
    [
        {"t": DAYS, "v": VALUES},
        {"t": dict(enumerate(DAYS)), "v": dict(enumerate(VALUES))},
        [{"t": t, "v": v, "xy": [1, 2, 3]} for t, v in zip(DAYS, VALUES, strict=True)],
    ],
)
def test_documents_of_dated_values(fit, document):
    found = fit("a.json", json.dumps(document), "--column", "v", "--time", "t")
    assert (found["n"], found["values_per_year"]) == (100, 365.25)
    assert "missing" not in str(found["notes"])
