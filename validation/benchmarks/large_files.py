"""Time and peak memory of `tailstats fit` on 10^8 rows, beside Arrow's reader alone. Linux only.

It writes about 2 GB to the temporary folder. Each side runs as a fresh process.
"""

import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import pyarrow as pa
import pyarrow.csv
import pyarrow.parquet

import tailstats

ROWS, CHUNK = 10**8, 10**6
FORMATS = {
    "csv": (pa.csv.CSVWriter, "import pyarrow.csv as m; batches = m.open_csv({!r})"),
    "parquet": (
        pa.parquet.ParquetWriter,
        "import pyarrow.parquet as m; batches = m.ParquetFile({!r}).iter_batches()",
    ),
}


def write(path, writer):
    with writer(path, pa.schema({"latency": pa.float64()})) as file:
        for seed in range(ROWS // CHUNK):
            file.write(pa.table({"latency": tailstats.laws.burr(1.5, 1).rvs(CHUNK, seed)}))


def seconds_and_megabytes(*command):
    start = time.perf_counter()
    process = subprocess.Popen(command, stdout=subprocess.DEVNULL)
    _, status, usage = os.wait4(process.pid, 0)
    if status:
        raise RuntimeError(f"{command} failed")
    return time.perf_counter() - start, round(usage.ru_maxrss / 1024)


def measure(suffix):
    writer, opening = FORMATS[suffix]
    with tempfile.TemporaryDirectory() as folder:
        write(path := f"{folder}/large.{suffix}", writer)
        reading = sys.executable, "-c", f"{opening.format(path)}\nfor batch in batches: pass"
        fitting = Path(sys.executable).with_name("tailstats"), "fit", path
        reader, ours = (
            min(seconds_and_megabytes(*c) for _ in range(3)) for c in (reading, fitting)
        )
    return suffix, reader[0], ours[0], ours[0] / reader[0], ours[1]


if __name__ == "__main__":
    header = "format", "reader alone, s", "tailstats fit, s", "ratio", "peak MB"
    print(tailstats.TextTable(header, [measure(suffix) for suffix in FORMATS]))
