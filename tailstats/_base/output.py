"""Write files so that an interruption never leaves half of one."""

import os
import stat
from pathlib import Path


def write_atomically(path: str | os.PathLike[str], content: bytes) -> None:
    """Replace the file at `path` with `content`, or leave it as it was. Links and modes stay."""
    target = Path(os.path.realpath(path))
    partial = target.with_name(f".{target.name}.{os.getpid()}.partial")
    try:
        mode = stat.S_IMODE(target.stat().st_mode) if target.exists() else None
        partial.touch(0o666 if mode is None else 0o600)
        partial.write_bytes(content)
        if mode is not None:
            partial.chmod(mode)
        partial.replace(target)
    except OSError as error:
        raise OSError(error.errno, error.strerror, str(path)) from error
    finally:
        partial.unlink(missing_ok=True)
