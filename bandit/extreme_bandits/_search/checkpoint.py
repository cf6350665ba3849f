"""A search's finished calls on disk: a header, then one line of JSON a call."""

import base64
import json
import pickle
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from os import PathLike
from pathlib import Path
from typing import Any, BinaryIO, NamedTuple

from extreme_bandits._search.calling import packed
from extreme_bandits._search.result import Call

FORMAT_VERSION = 1


class Entry(NamedTuple):
    """`returned` is kept only for a record, and `seconds` is the search's time so far."""

    call: Call
    returned: Any
    seconds: float


def _line(fields: dict[str, Any]) -> bytes:
    return json.dumps(fields).encode() + b"\n"


def _entry(line: bytes) -> Entry:
    fields, returned = json.loads(line), None
    if fields["returned"]:
        with suppress(Exception):  # its class may be gone, but the value still counts
            returned = pickle.loads(base64.b64decode(fields["returned"]))
    error = fields["error"] and RuntimeError(fields["error"])
    return Entry(
        Call(fields["name"], fields["value"], error, fields["duration"]),
        returned,
        fields["seconds"],
    )


def _check_header(line: bytes, expected: dict[str, Any], path: Path) -> None:
    try:
        header = json.loads(line)
        version = header["search_format"]
    except (ValueError, TypeError, KeyError) as error:
        raise ValueError(
            f"{path} is not the checkpoint of a search; choose another path"
        ) from error
    if version != FORMAT_VERSION:
        raise ValueError(f"{path} has format {version!r}, and this release reads {FORMAT_VERSION}")
    if set(header["names"]) != set(expected["names"]) or header["minimize"] != expected["minimize"]:
        raise ValueError(
            f"{path} is the checkpoint of another search, over {header['names']} with "
            f"minimize={header['minimize']}; choose another path, or delete it"
        )


class Checkpoint:
    """`entries` are those that the file had. With no file, nothing is kept."""

    def __init__(self, file: BinaryIO | None = None, entries: list[Entry] | None = None) -> None:
        self._file, self.entries = file, entries or []

    def add(self, entry: Entry) -> None:
        if self._file is not None:
            call, returned, seconds = entry
            kept = None if returned is None else base64.b64encode(packed(returned)).decode()
            fields = {
                "error": call.error and repr(call.error),
                "seconds": seconds,
                "returned": kept,
            }
            self._file.write(_line(call._asdict() | fields))
            self._file.flush()


@contextmanager
def checkpointed(
    path: str | PathLike[str] | None, names: list[Any], minimize: bool
) -> Iterator[Checkpoint]:
    if path is None:
        yield Checkpoint()
        return
    header = {"search_format": FORMAT_VERSION, "names": names, "minimize": minimize}
    with (path := Path(path)).open("a+b") as file:
        file.seek(0)
        *lines, torn = file.read().split(b"\n")  # a kill may have cut the last line short
        if lines or not _line(header).startswith(torn):
            _check_header(lines[0] if lines else torn, header, path)
        try:
            entries = list(map(_entry, lines[1:]))
        except (ValueError, TypeError, KeyError) as error:
            raise ValueError(f"the checkpoint {path} is damaged: {error!r}") from error
        file.truncate(file.tell() - len(torn))
        file.write(b"" if lines else _line(header))
        file.flush()
        yield Checkpoint(file, entries)
