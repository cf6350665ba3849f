"""Rebuild a saved policy through its constructor."""

import inspect
from typing import Any

from extreme_bandits._core import calls, classes, saved
from extreme_bandits._core.policy import Policy


def _without_its_call(cls: type[Policy], state: saved.SavedPolicy) -> Policy:
    """Where no call was saved, each parameter takes the attribute of its name."""
    attributes, names = state["attributes"], [arm["name"] for arm in state["arms"]]
    options = attributes.keys() & inspect.signature(cls).parameters.keys() - {"horizon"}
    try:
        return cls(names, attributes["horizon"], **{name: attributes[name] for name in options})
    except Exception:  # a constructor of another form; its attributes are all that was saved
        policy = object.__new__(cls)
        Policy.__init__(policy, names, attributes["horizon"])
        return policy


def from_json(text: str | bytes, cls: type[Policy] | None = None, /, **functions: Any) -> Policy:
    """Restore a policy from `Policy.to_json`.

    Parameters
    ----------
    text : str or bytes
    cls : class, optional
        A custom policy's class. It is found by itself if it is defined, unless it has moved or
        several classes have its name.
    **functions
        Functions and other objects cannot be saved, so pass again any that the policy was given,
        such as ``from_json(text, estimator=my_estimator)``.

    Raises
    ------
    ValueError
        If the text is damaged, is from a later format, or needs a class or function not given.
    """
    state = saved.loads(text)
    keywords = sorted({word for kind in state["needed"].values() for word in kind.values()})
    if sorted(functions) != keywords:
        needed = ", ".join(f"{word}=..." for word in keywords) or "no functions"
        raise ValueError(f"from_json needs {needed} for this policy")
    arguments, needs = state["arguments"], state["needed"]
    arguments |= {key: functions[word] for key, word in needs["arguments"].items()}
    state["attributes"] |= {key: functions[word] for key, word in needs["attributes"].items()}
    cls = cls or classes.find(state["policy"])
    policy = calls.repeat(cls, arguments) if arguments else _without_its_call(cls, state)
    policy._resume(state)
    return policy
