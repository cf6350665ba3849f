"""The commands' entry points, which end quietly on a Ctrl-C that comes while they load.

It is installed as a module of its own, since importing it from a package would load numpy first.
"""

import os
import signal
from importlib import import_module


def _start(program: str, module: str) -> None:
    def leave(*_: object) -> None:
        os.write(2, f"{program}: interrupted\n".encode())
        os._exit(130)

    # An exception would not do: a library that is half loaded turns it into others.
    if (usual := signal.getsignal(signal.SIGINT)) is not signal.SIG_IGN:
        signal.signal(signal.SIGINT, leave)
    main = import_module(module).main
    signal.signal(signal.SIGINT, usual)
    main()


def tailstats() -> None:
    _start("tailstats", "tailstats._cli.main")


def extreme_bandits() -> None:
    _start("extreme-bandits", "extreme_bandits._cli")


def tailcheck() -> None:
    _start("tailcheck", "tailcheck._cli")
