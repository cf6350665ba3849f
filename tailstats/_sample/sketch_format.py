"""A sketch as bytes: an .npz archive of plain arrays, whose checksums reveal damage."""

import io
import zipfile
from typing import Any, NamedTuple

import numpy as np

from tailstats._sample.tally import ENTRY_LIMIT, Tally
from tailstats._sample.timeline import Timeline

FORMAT_VERSION = 1
_LARGEST_ARCHIVE = 1_000_000


class Contents(NamedTuple):
    tally: Tally = Tally()
    timeline: Timeline = Timeline()
    omitted: int = 0


def encode(contents: Contents, tail: str, nan_policy: str) -> bytes:
    buffer, (tally, timeline, omitted) = io.BytesIO(), contents
    np.savez_compressed(
        buffer,
        format_version=FORMAT_VERSION,
        tail=tail,
        nan_policy=nan_policy,
        omitted=omitted,
        rows=tally.rows,
        shift=tally.shift,
        size=timeline.size,
        opening=timeline.opening,
        floor=timeline.floor,
        peaks=timeline.peaks,
        times=timeline.times,
    )
    return buffer.getvalue()


def _read(data: bytes) -> dict[str, Any]:
    try:
        members = zipfile.ZipFile(io.BytesIO(data)).infolist()
        if sum(member.file_size for member in members) > _LARGEST_ARCHIVE:
            raise ValueError("it is larger than any sketch")
        archive = np.load(io.BytesIO(data), allow_pickle=False)
        return {name: array if array.ndim else array.item() for name, array in archive.items()}
    except Exception as error:  # zipfile, zlib and numpy each have their own ways to fail
        raise ValueError(f"this is not a saved TailSketch, or it is damaged: {error}") from error


def _migrated(saved: dict[str, Any]) -> dict[str, Any]:
    """Bring the arrays of any released format up to the current one."""
    if (version := saved.get("format_version", FORMAT_VERSION)) != FORMAT_VERSION:
        raise ValueError(
            f"this sketch has format version {version}, and this release reads {FORMAT_VERSION}; "
            "upgrade tailstats"
        )
    return saved


def decode(data: bytes) -> tuple[Contents, Any, Any]:
    saved = _migrated(_read(data))
    try:
        tally = Tally(saved["rows"], saved["shift"])
        timeline = Timeline(*(saved[key] for key in ("size", "opening", "floor", "peaks", "times")))
        found = Contents(tally, timeline, saved["omitted"]), saved["tail"], saved["nan_policy"]
    except KeyError as error:
        raise ValueError(f"this is not a saved TailSketch: it has no {error}") from error
    lows, highs, counts, censored = tally.rows
    ordered = np.all(lows <= highs) and np.all(highs[:-1] < lows[1:])
    counted = np.all(counts >= np.maximum(censored, 1)) and timeline.size <= counts.sum()
    if not (ordered and counted and lows.size <= ENTRY_LIMIT):
        raise ValueError("this saved TailSketch is damaged: its bins are inconsistent")
    return found
