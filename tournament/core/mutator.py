"""How fuzzing derives new inputs from a kind's cases."""

from abc import ABC, abstractmethod
from collections.abc import Iterable
from random import Random

from tournament.core.case import Case, Input


class Mutator(ABC):
    """Its inputs may be invalid, since each is vetted. They must depend only on the arguments."""

    @abstractmethod
    def mutate_input(self, case: Case, donor: Case, random: Random) -> Input:
        """Return a variant of the input of `case`, which may contain parts of that of `donor`."""

    @abstractmethod
    def iter_reductions(self, case: Case) -> Iterable[Input]:
        """Yield simpler variants of the input of `case`, the largest reductions first."""

    def generate_inputs(self, seed: int) -> Iterable[Input]:
        """Yield random inputs that derive from no case."""
        return ()
