"""Which class a saved policy belongs to. Loading imports nothing: it looks among those defined."""

import uuid
from typing import Any

_DEFINED: dict[type, dict[str, Any]] = {}


def register(cls: type) -> None:
    custom = not cls.__module__.startswith("extreme_bandits.")
    _DEFINED[cls] = {"name": cls.__name__, "custom": custom}
    if custom:
        # The token tells apart classes that one function or one notebook cell made.
        _DEFINED[cls] |= {
            "module": cls.__module__,
            "path": cls.__qualname__,
            "token": uuid.uuid4().hex,
        }


def describe(cls: type) -> dict[str, Any]:
    return _DEFINED[cls]


def find(saved: dict[str, Any]) -> type:
    def agreeing(*keys: str) -> list[type]:
        return [
            cls
            for cls, known in _DEFINED.items()
            if all(known.get(key) == saved.get(key) for key in ("name", "custom", *keys))
        ]

    named, origin = agreeing(), saved.get("module", "__main__")
    if not named:
        raise ValueError(f"the policy {saved['name']!r} is unknown; import its class first")
    # A module is called __main__ while it runs as a script, so that name may be any module's.
    possible = [cls for cls in named if "__main__" in (origin, cls.__module__)]
    found = agreeing("token") or agreeing("module", "path") or agreeing("module") or possible
    if len(found) != 1:
        places = ", ".join(f"{cls.__module__}.{cls.__qualname__}" for cls in named)
        raise ValueError(
            f"cannot tell which class the saved policy {saved['name']!r} has, among {places}; "
            "pass it, as in from_json(text, TheClass)"
        )
    return found[0]
