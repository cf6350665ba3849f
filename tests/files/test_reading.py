"""A file as people save it gives the clean file's values, or a message that names the cause."""

import bz2
import gzip
import io
import lzma
import zipfile
from datetime import timedelta

import numpy as np
import openpyxl
import pandas as pd
import pyarrow as pa
import pyarrow.parquet
import pytest

from tailstats.files import Reading, open_table
from tailstats.laws import pareto

X = (300 * pareto(1.2).rvs(200, 0)).round(2)
FRAME = pd.DataFrame({"name": [f"claim {i}" for i in range(X.size)], "loss": X})
CLEAN = FRAME.to_csv(index=False)


def lines(pattern, values=X):
    return "".join(pattern.format(value) + "\n" for value in values)


def continental(text):
    return text.translate(str.maketrans(",.", ".,"))


@pytest.fixture
def read(tmp_path):
    def run(content, name="data.csv", column=None, **reading):
        if content is not None:
            (tmp_path / name).write_bytes(content.encode() if isinstance(content, str) else content)
        with open_table(tmp_path / name, Reading(**reading)) as table:
            column = column or table.only_numeric()
            values = np.concatenate([batch.numbers[column] for batch in table.batches([column])])
        return values[~np.isnan(values)].tolist()

    return run


TEXTS = {
    "clean": CLEAN,
    "tabs": FRAME.to_csv(index=False, sep="\t"),
    "semicolons and decimal commas": FRAME.to_csv(index=False, sep=";", decimal=","),
    "one column of decimal commas": "loss\n" + continental(lines("{}")),
    "byte-order mark": "\ufeffloss\n" + lines("{}"),
    "byte-order mark and no header": "\ufeff" + lines("{}"),
    "CRLF": CLEAN.replace("\n", "\r\n"),
    "CR": CLEAN.replace("\n", "\r"),
    "title": "Claims of 2024\n\n" + CLEAN,
    "padded title": "Claims of 2024,\n,\n" + CLEAN,
    "title over one column": "Claims, by size\n\nloss\n" + lines("{}"),
    "comments": "# exported\n# by hand\n" + CLEAN,
    "no header": FRAME.to_csv(index=False, header=False),
    "blank rows": CLEAN.replace("claim 7,", "\n,\n  \nclaim 7,") + "\n\n",
    "empty cells": CLEAN + "a,\nb,NA\nc, n/a \n",
    "an empty column": FRAME.assign(remark="").to_csv(index=False),
    "row numbers": FRAME.to_csv(),
    "thousands": "name,loss\n" + lines('a,"{:,.2f}"'),
    "unquoted thousands": "loss\n" + lines("{:,.2f}"),
    "continental thousands": "name;loss\n" + continental(lines("a;{:,.2f}")),
    "spaced thousands": "name;loss\n" + lines("a;{:_.2f}").replace("_", "\u202f"),
    "currency": "name,loss\n" + lines('a,"${:,.2f}"'),
    "exponents and padding": lines("  {:.12e} "),
    "a line break in a cell": CLEAN.replace("claim 3,", '"claim\n3",'),
    "no last line break": CLEAN.rstrip(),
    "a line break in the header": CLEAN.replace("name", '"the\nname"'),
    "a long cell": CLEAN.replace("claim 3,", "x" * 140_000 + ","),
    "a late line break": CLEAN.replace("claim", "claim" + "-" * 4000) + '"a\nb",\n',
    "line breaks in every row": "id,text,loss\n" + lines('x,"one, 1\n\ntwo, 2\nthree",{}'),
    "hashtags": "tag,count\n" + lines("#python,{}"),
    "aligned hashtags": "tag   count\n" + lines("#python  {}"),
    "an inch mark": CLEAN.replace("claim 3,", '3" pipe,'),
    "Excel on Windows": ("name;loss\n" + continental(lines("dégât;{} €"))).encode("cp1252"),
    "a late accent": (CLEAN.replace("claim", "claim" + "-" * 4000) + "dégât,\n").encode("cp1252"),
    "Unicode text": FRAME.to_csv(index=False, sep="\t").encode("utf-16"),
    "a unit beside row numbers": FRAME.assign(
        name=range(200), loss=FRAME.loss.map("{}ms".format)
    ).to_csv(index=False),
    "a spaced unit": "loss\n" + lines("{} kg"),
    "percent": "name,loss\n" + lines("a,{}%"),
    "a long preamble": "# a, note\n" * 900
    + "site 7, north\n" * 300
    + FRAME.to_csv(index=False, sep="\t"),
    "a row of formats": "name\tloss\n5s\t8n\n" + lines("a\t{}"),
    "comments below": CLEAN + "# rows, columns: 200, 2\n",
    "aligned": FRAME.assign(name="a").to_string(index=False),
    "aligned with decimal commas": "site  loss\n" + continental(lines("north {:>10}")),
    "aligned under a comment": "# site loss\n# - eur\n" + lines("north {:>10}"),
    "aligned with blanks": " site      loss code\n"
    + lines("north{:>10}    E", X[:150])
    + lines("     {:>10}    E", X[150:]),
    "R's table": '"name" "loss"\n' + "".join(f'"{i}" "a b" {x}\n' for i, x in enumerate(X, 1)),
    "a delimiter at the end of each row": "name,loss\n" + lines("a,{},"),
    "a header that starts with a digit": "host,95th pct\n" + lines("a,{}"),
    "a header like a duration": "5m\n" + lines("{}"),
    "a title that starts with a year": "2024 claims\nloss\n" + lines("{}"),
}


@pytest.mark.parametrize("kind", TEXTS)
def test_text(read, kind):
    assert read(TEXTS[kind]) == X.tolist()


def zipped(**members):
    with zipfile.ZipFile(buffer := io.BytesIO(), "w") as archive:
        for name, content in members.items():
            archive.writestr(name.replace("_", "."), content)
    return buffer.getvalue()


PACKERS = {
    "gz": gzip.compress,
    "bz2": bz2.compress,
    "xz": lzma.compress,
    "zst": lambda data: pa.compress(data, "zstd", asbytes=True),
    "zip": lambda data: zipped(data_csv=data),
}


@pytest.mark.parametrize("suffix", PACKERS)
def test_compressed_files(read, suffix):
    packed = PACKERS[suffix](CLEAN.encode())
    assert read(packed, f"data.csv.{suffix}") == X.tolist()
    with pytest.raises(ValueError, match=r"not text\. Other formats go by the file's suffix"):
        read(packed, "data.csv")
    with pytest.raises(ValueError, match="cut short"):
        read(packed[:-40], f"data.csv.{suffix}")


def test_json_with_nested_and_changing_fields(read):
    text = lines('{{"msg": "a", "http": {{"ms": {}}}}}') + '{"msg": {"b": 1}}\n'
    assert read(text, "log.jsonl", "http.ms") == X.tolist()
    assert read(gzip.compress(FRAME.to_json(orient="records").encode()), "a.json.gz") == X.tolist()


def test_units_of_time_are_converted_and_brackets_are_losses(read):
    assert read("t\n" + "12.5ms\n" * 9 + "1.5s\n250µs\n")[-2:] == [1500, 0.25]
    assert read('a,b\nx,"$1,200.50"\nx,"($1,200.50)"\n') == [1200.5, -1200.5]


def test_repeated_names_are_told_apart(read, tmp_path):
    columns = pd.MultiIndex.from_product(
        [["open", "high", "low"], ["A", "B"]], names=["field", "ticker"]
    )
    frame = pd.DataFrame(
        np.outer(X, range(6)), pd.date_range("2020", periods=200, name="Date"), columns
    )
    assert read(frame.to_csv(), column="open (B)") == X.tolist()
    with pytest.raises(ValueError, match=r"'open \(A\)', 'open \(B\)'"):
        read(None, column="open")
    pa.parquet.write_table(pa.table([2 * X, X, X], ["x", "y", "x"]), tmp_path / "twins.parquet")
    assert read(None, "twins.parquet", "x (column 3)") == X.tolist()


def test_partitions_and_arrows_other_types(read, tmp_path):
    text = pa.array(X.astype(str))
    table = pa.table({"coded": text.dictionary_encode(), "view": text.cast(pa.string_view())})
    table = table.append_column("nested", pa.array([{"x": x} for x in X]))
    for part in range(20):
        (folder := tmp_path / "parts" / f"day={part}").mkdir(parents=True)
        pa.parquet.write_table(table.slice(10 * part, 10), folder / "a.parquet")
    for column in "coded", "view", "nested.x", None:
        assert read(None, "parts", column) == X.tolist()
    assert read(None, "parts", where=[("day", "3"), ("day", "4")]) == X[30:50].tolist()


def test_a_code_in_single_precision(read, tmp_path):
    pd.DataFrame({"x": np.float32([1, -999.9, 2])}).to_parquet(tmp_path / "a.parquet")
    assert read(None, "a.parquet", missing=["-999.9"]) == [1, 2]


def workbook(path, last):
    book = openpyxl.Workbook()
    for row in ["group", "x"], ["a", 1.5], [None, None], [None, 2.5], ["b", last]:
        book.active.append(row)
    book.active.merge_cells("A2:A4")
    book.save(path)


@pytest.mark.parametrize(("cell", "shown"), [("#DIV/0!", "#DIV/0!"), ("=B2*2", "#UNCALCULATED!")])
def test_a_workbooks_broken_cells_are_named(read, tmp_path, cell, shown):
    workbook(tmp_path / "a.xlsx", cell)
    with pytest.raises(ValueError, match=f"cell B5, '{shown}'"):
        read(None, "a.xlsx")
    assert read(None, "a.xlsx", where=[("group", "a")]) == [1.5, 2.5]


def test_a_workbooks_durations_are_seconds(read, tmp_path):
    book = openpyxl.Workbook()
    for cell in "took", timedelta(seconds=1.5), timedelta(hours=30):
        book.active.append([cell])
    book.save(tmp_path / "a.xlsx")
    assert read(None, "a.xlsx") == [1.5, 108_000]


@pytest.mark.parametrize(
    ("name", "write"),
    [
        ("data.parquet", FRAME.set_index(np.arange(X.size) ** 2).to_parquet),
        ("text.parquet", FRAME.astype(str).to_parquet),
        ("data.xlsx", lambda path: FRAME.to_excel(path, index=False, startrow=2, startcol=1)),
        ("data.npy", lambda path: np.save(path, X.astype(">f8"))),
        ("records.npy", lambda path: np.save(path, np.rec.fromarrays([X], names="loss"))),
    ],
)
def test_other_formats(read, tmp_path, name, write):
    write(tmp_path / name)
    assert read(None, name, "loss" if name == "text.parquet" else None) == X.tolist()


def test_a_chosen_sheet(read, tmp_path):
    with pd.ExcelWriter(tmp_path / "book.xlsx") as book:
        pd.DataFrame({"year": [2020, 2021]}).to_excel(book, sheet_name="about", index=False)
        FRAME.to_excel(book, sheet_name="claims", index=False)
    assert read(None, "book.xlsx", sheet="claims") == X.tolist()
    with pytest.raises(ValueError, match="only 'about', 'claims'"):
        read(None, "book.xlsx", sheet="Claims")


WHOLE = np.arange(1001, 1100)


@pytest.mark.parametrize(
    ("content", "option", "remedy", "values"),
    [
        ("a;n\n" + lines("x;{:,}", WHOLE), "--decimal", {"decimal": "."}, WHOLE),
        ("a;n\n" + lines("x;{:,}", WHOLE), "--decimal", {"decimal": ","}, WHOLE / 1000),
        ("a;n\n" + continental(lines("x;{:,}", WHOLE)), "--decimal", {"decimal": ","}, WHOLE),
        (continental(lines("{}")), "--decimal", {"decimal": ","}, X),
        (CLEAN.encode("utf-16-le"), "--encoding", {"encoding": "utf-16-le"}, X),
        (CLEAN + "x,MM\n", "--missing MM", {"missing": ["MM"]}, X),
        (CLEAN + "x,no data\n", "--missing 'no data'", {"missing": ["no data"]}, X),
    ],
    ids=["thousands", "decimals", "points", "commas", "no mark", "a word", "two words"],
)
def test_an_ambiguous_file_names_the_option_that_reads_it(read, content, option, remedy, values):
    with pytest.raises(ValueError, match=option):
        read(content)
    assert read(content, **remedy) == values.tolist()


def test_a_row_of_units_is_not_the_header(read):
    assert read(CLEAN.replace("loss\n", "loss\n,(EUR)\n"), column="loss") == X.tolist()


def test_powers_of_two_are_not_a_row_of_totals(read):
    assert read(lines("{}", 2 ** np.arange(30)))[-1] == 2**29


def test_a_numeric_header_can_be_declared(read):
    assert read("2024\n" + lines("{}"), header_row=1) == X.tolist()


@pytest.mark.parametrize(
    ("content", "name", "cause"),
    [
        (CLEAN + "last,>5000\n", "data.csv", "data row 201, '>5000' is not a number"),
        ("loss\n<0.1\n" + lines("{}"), "data.csv", "'<0.1' is not a number"),
        ("loss\nabout 12\n" + lines("{}"), "data.csv", "row 1, 'about 12' is not"),
        ("loss\n#DIV/0!\n" + lines("{}"), "data.csv", "row 1, '#DIV/0!' is not"),
        ("site,loss\na,open\n" + lines("a,{}"), "data.csv", "row 1, 'open' is not"),
        (CLEAN + f"total,{X.sum():.2f}\n", "data.csv", "row of totals"),
        (CLEAN + 'last,"12,5"\n', "data.csv", "decimal point"),
        (CLEAN + "last,1,234.5\n", "data.csv", "3 cell"),
        (FRAME.assign(age=1).to_csv(index=False), "data.csv", "--column, from 'loss', 'age'"),
        (FRAME[["name"]].to_csv(index=False), "data.csv", "no column of numbers"),
        ("", "data.csv", "no data"),
        ("name,loss\n", "data.csv", "no rows of data"),
        (CLEAN + f"total,{X.sum():.2f}\nmean,{X.mean():.2f}\n", "data.csv", "row 201.*totals"),
        (f"name,loss\nall,{X.sum():.2f}\n" + lines("a,{}"), "data.csv", "row 1,.*totals"),
        (
            f"loss\n{lines('{}', X[:50])}{X[:50].sum():.2f}\n{lines('{}')}",
            "data.csv",
            "row 51.*totals",
        ),
        (
            "loss,note\n" + lines("{},p") + '1,"a\n' + lines("{},p"),
            "data.csv",
            "line 202 is not closed",
        ),
        (
            "loss,note\n" + (lines("{},p") + '1,"a\n') * 2 + lines("{},p"),
            "data.csv",
            "line 202 is not",
        ),
        (CLEAN.replace("claim 0,", '"claim 0,'), "data.csv", "quote on line 2 "),
        (CLEAN.replace("claim 9,", '"claim 9,'), "data.csv", "quote on line 11"),
        (
            "id,t\n" + "".join(f"{i},{i}x{i}\n" for i in range(50)),
            "data.csv",
            "other than row numbers",
        ),
        ("t\n" + lines("{}ms") + "3kg\n", "data.csv", "'3kg'.*which are in ms"),
        ("t\n" + lines("{}ms") + "3\n", "data.csv", "'3'.*which are in ms"),
        ("t\n" + lines("${}") + "€3\n", "data.csv", "'€3'.*which are in"),
        ("a b\n" + lines("x {}") + "12\n", "data.txt", "line 202.*1 cell"),
        (lines('{{"x": {}}}') + '{"x": 1\n', "data.jsonl", "line 201 is not JSON"),
        (zipped(a_csv=CLEAN, b_csv=CLEAN), "data.zip", "2 files"),
        (CLEAN + "x" * 1_100_000 + ",1\n", "data.csv", "line 202 is too long.*1,000,000"),
        (
            ",".join("1" * 100_000) + "\n" + ",".join("2.5" for _ in range(100_000)),
            "data.csv",
            "limit is 20,000",
        ),
        (CLEAN, "data.parquet", "Parquet"),
        (CLEAN, "data.xlsx", "workbook"),
        (CLEAN, "data.npy", "magic"),
    ],
    ids=lambda value: str(value)[-12:],
)
def test_nothing_is_dropped_in_silence(read, content, name, cause):
    with pytest.raises(ValueError, match=f"{name}: .*{cause}"):
        read(content, name)


def test_a_late_change_of_type_is_read_or_refused(read):
    many = "n\n" + "7\n" * 2_500_000
    assert read(many + "2.5\n")[-2:] == [7, 2.5]
    with pytest.raises(ValueError, match="row 2,500,001"):
        read(many + "oops\n")
    with pytest.raises(ValueError, match="quote on line 700,002"):
        read("n,note\n" + "7,aaaaaaa\n" * 700_000 + '7,"a\n' + "7,aaaaaaa\n" * 1_200_000)


def test_pickles_are_not_loaded(read, tmp_path):
    np.save(tmp_path / "objects.npy", np.array([{}, 1]))
    with pytest.raises(ValueError, match="objects"):
        read(None, "objects.npy")
