"""A policy as JSON: its public attributes, its arms, its plan and its random state.

A checksum reveals damage. Loading runs no code that the text names: it finds the class among those
already defined, and takes any functions from the caller.
"""

import json
import math
import zlib
from dataclasses import fields
from typing import Any

import numpy as np

import tailstats
from extreme_bandits._arm import Arm
from extreme_bandits._policy import Policy

FORMAT_VERSION = 1
_ARM_FIELDS = [field.name for field in fields(Arm) if field.name != "top"]


def _encode(value: Any, where: str) -> Any:
    """Map a value to strict JSON, which has no infinity, tuple, array or non-string key."""
    if isinstance(value, np.generic):
        value = value.item()
    if isinstance(value, float) and not math.isfinite(value):
        return {"$float": repr(value)}
    if value is None or isinstance(value, str | int | float):
        return value
    if isinstance(value, list):
        return [_encode(item, where) for item in value]
    if isinstance(value, tuple):
        return {"$tuple": _encode(list(value), where)}
    if isinstance(value, np.ndarray):
        return {"$array": _encode(value.tolist(), where)}
    if isinstance(value, dict):
        if all(isinstance(key, str) and not key.startswith("$") for key in value):
            return {key: _encode(item, key) for key, item in value.items()}
        return {"$dict": [_encode(list(pair), where) for pair in value.items()]}
    raise TypeError(
        f"cannot save {where!r}, which holds a {type(value).__name__}: keep to numbers, strings, "
        "lists, tuples, dicts and arrays, or start its name with _ if it is only a cache"
    )


def _decode(mapping: dict[str, Any]) -> Any:
    builders: dict[str, Any] = {"$float": float, "$tuple": tuple, "$array": np.array, "$dict": dict}
    tag = next(iter(mapping), "")
    return builders[tag](mapping[tag]) if tag in builders else mapping


def _checksum(state: Any) -> int:
    return zlib.crc32(json.dumps(state, sort_keys=True).encode())


def to_json(policy: Policy) -> str:
    public = {name: value for name, value in vars(policy).items() if not name.startswith("_")}
    random = policy.rng.bit_generator.state
    state = {
        "policy": policy._saved_name(),
        "attributes": {name: value for name, value in public.items() if not callable(value)},
        "functions": sorted(name for name, value in public.items() if callable(value)),
        "arms": [
            {name: getattr(arm, name) for name in _ARM_FIELDS}
            | {"largest": arm.largest.tolist(), "kept": arm.top.capacity}
            for arm in policy._arms.values()
        ],
        "plan": [policy._planned.name, policy._left] if policy._planned and policy._left else None,
        "rng": {**random, "state": {name: hex(word) for name, word in random["state"].items()}},
    }
    encoded = _encode(state, "state")
    saved = {"format_version": FORMAT_VERSION, "checksum": _checksum(encoded), "state": encoded}
    return json.dumps(saved, allow_nan=False)


def _verified_state(text: str | bytes) -> dict[str, Any]:
    try:
        saved = json.loads(text)
        version = saved["format_version"]
    except (ValueError, TypeError, KeyError, RecursionError) as error:
        raise ValueError(f"this is not a saved policy, or it is damaged: {error!r}") from error
    if version != FORMAT_VERSION:
        raise ValueError(
            f"this policy has format version {version!r}, and this release reads {FORMAT_VERSION}"
        )
    if "state" not in saved or saved.get("checksum") != _checksum(saved["state"]):
        raise ValueError("this saved policy is damaged: its checksum does not match its contents")
    state: dict[str, Any] = json.loads(json.dumps(saved["state"]), object_hook=_decode)
    return state


def from_json(text: str | bytes, **functions: Any) -> Policy:
    """Restore a policy from `Policy.to_json`.

    Functions cannot be saved, so pass again any that the policy was given, such as
    ``from_json(text, estimator=my_estimator)``. A custom policy's class must already be defined.

    Raises
    ------
    ValueError
        If the text is damaged, is from a later format, or needs a class or function not given.
    """
    state = _verified_state(text)
    if state["policy"] not in Policy._classes:
        raise ValueError(f"the policy {state['policy']!r} is unknown; import its class first")
    if sorted(functions) != state["functions"]:
        needed = ", ".join(f"{name}=..." for name in state["functions"]) or "no functions"
        raise ValueError(f"from_json needs {needed} for this policy")
    policy = object.__new__(Policy._classes[state["policy"]])
    vars(policy).update(state["attributes"], **functions)
    policy._arms = {}
    for saved in state["arms"]:
        top = tailstats.Largest(saved.pop("kept"), saved.pop("largest"))
        policy._arms[saved["name"]] = Arm(top=top, **saved)
    policy._replan()
    if state["plan"]:
        policy._planned, policy._left = policy._arms[state["plan"][0]], state["plan"][1]
    policy._rng = np.random.default_rng(0)
    random = {name: int(digits, 16) for name, digits in state["rng"]["state"].items()}
    policy._rng.bit_generator.state = state["rng"] | {"state": random}
    return policy
