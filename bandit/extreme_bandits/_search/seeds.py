"""Keep copies of a callable from drawing the same random numbers."""

import gc
import io
import random
from collections.abc import Iterable, Sequence
from contextlib import suppress
from typing import Any

import cloudpickle
import numpy as np

_GENERATORS = np.random.BitGenerator, random.Random


def _reseed(objects: Iterable[Any], seed: Sequence[int]) -> None:
    seeds = np.random.SeedSequence(seed)
    for one in objects:
        # isinstance would wake lazy proxies.
        if issubclass(type(one), np.random.BitGenerator):
            one.__setstate__(type(one)(seeds.spawn(1)[0]).__getstate__())
        elif issubclass(type(one), random.Random):
            one.seed(seeds.spawn(1)[0].generate_state(4).tobytes())


def reseed_this_process(seed: Sequence[int]) -> None:
    """Every generator, whether a closure holds it or a module. Only for a worker of our own."""
    _reseed(gc.get_objects(), seed)


def reseed_within(functions: Any, seed: Sequence[int]) -> None:
    """The global generators, and those that the functions would take along to a worker."""
    found = [np.random.mtrand.get_bit_generator()]

    class Finder(cloudpickle.Pickler):  # type: ignore[misc]
        def persistent_id(self, one: Any) -> None:
            if issubclass(type(one), _GENERATORS):
                found.append(one)

    with suppress(Exception):  # what cannot be pickled ends the walk
        Finder(io.BytesIO()).dump(functions)
    _reseed(found, seed)
    random.seed(np.random.SeedSequence(seed).generate_state(4).tobytes())
