"""A file as people save it gives the clean file's values, or a message that names the cause."""

import gzip

import numpy as np
import pandas as pd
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
}


@pytest.mark.parametrize("kind", TEXTS)
def test_text(read, kind):
    assert read(TEXTS[kind]) == X.tolist()


def test_gzip(read):
    assert read(gzip.compress(CLEAN.encode()), "data.csv.gz") == X.tolist()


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
        (CLEAN.replace("claim", "dégât").encode("cp1252"), "--encoding", {"encoding": "cp1252"}, X),
        (CLEAN.encode("utf-16"), "--encoding", {"encoding": "utf-16"}, X),
    ],
    ids=["thousands", "decimals", "points", "commas", "cp1252", "utf-16"],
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
        (gzip.compress(CLEAN.encode())[:-40], "data.csv.gz", "Truncated"),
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


def test_pickles_are_not_loaded(read, tmp_path):
    np.save(tmp_path / "objects.npy", np.array([{}, 1]))
    with pytest.raises(ValueError, match="objects"):
        read(None, "objects.npy")
