"""Give a test the same random numbers on every program, whichever library it draws them from."""

from __future__ import annotations

import os
import random
from collections.abc import Callable
from typing import Any


def install_seeded_entropy() -> Callable[[int], None]:
    """Replace this process's sources of entropy. Return the function that seeds them.

    `secrets`, `uuid` and NumPy's generators all draw from `os.urandom` or `random.SystemRandom`.
    """
    entropy, original_seed = random.Random(), random.Random.seed

    def seed_generator(self: random.Random, a: Any = None, version: int = 2) -> None:
        original_seed(self, entropy.getrandbits(64) if a is None else a, version)

    def set_seed(seed: int) -> None:
        entropy.seed(f"entropy {seed}")  # not the sequence that the module's functions get
        random.seed(seed)

    random.Random.seed = seed_generator  # type: ignore[method-assign]
    vars(random).update(seed=vars(random)["_inst"].seed, _urandom=entropy.randbytes)
    vars(os).update(urandom=entropy.randbytes)
    return set_seed
