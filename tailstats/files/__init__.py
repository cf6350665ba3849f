"""Read columns from CSV, TSV, Parquet, Excel, .npy, gzipped text and standard input."""

from tailstats.files._layout import Reading
from tailstats.files._table import Batch, Table, open_table

__all__ = ["Batch", "Reading", "Table", "open_table"]
