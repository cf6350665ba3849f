"""Read columns from text, JSON lines, Parquet, workbooks, .npy and standard input."""

from tailstats.files._source import Reading
from tailstats.files._table import Batch, Table, open_table

__all__ = ["Batch", "Reading", "Table", "open_table"]
