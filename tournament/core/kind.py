"""A kind of assignment: how its cases are read, delivered, answered, judged and shown."""

from abc import ABC, abstractmethod
from collections.abc import Collection, Hashable, Iterable, Mapping, Sequence, Set
from dataclasses import dataclass
from enum import Enum, auto
from pathlib import Path
from typing import Any, ClassVar, NamedTuple

from tournament.core.case import Case, Input, SuiteFile
from tournament.core.observation import Observation
from tournament.core.suite_files import Naming
lazy from tournament.core.entrant import Entrant
lazy from tournament.core.mutator import Mutator


class Delivery(Enum):
    """The built-in strategies by which cases reach a program."""

    LAUNCH_PER_CASE = auto()
    STREAM = auto()  # a launch gets many cases on stdin, and prints a line for each


class AnswerSource(Enum):
    """Where expected answers come from."""

    REFEREE = auto()  # the kind itself: `vet` sets each case's `expected`
    COURSE = auto()  # the course's reference programs or, lacking them, its staff's files


class ExitPolicy(Enum):
    """Which terminations are allowed in a pass. Hitting a limit other than time always fails."""

    ANY = auto()  # an exit status, a signal or a hang
    ANY_STATUS = auto()  # an exit status, but no signal and no hang
    ZERO = auto()  # only exit status 0


@dataclass(frozen=True)
class NoSettings:
    pass


class Resource(NamedTuple):
    """A file that every program may read. An environment variable holds its path."""

    variable: str
    name: str
    content: bytes
    advice: str = ""  # how a student sets the variable on their own machine


@dataclass(frozen=True)
class Drawing:
    """How the site draws a case, instead of showing its input as text.

    The script calls `Cases.drawWith({ draw(input, data), key(data) })`. Both return an element.
    """

    script: Path
    style: Path
    data: Mapping[str, object]


class Mismatch(NamedTuple):
    """A part of an output that is wrong."""

    expected: str
    output: str | None  # None if the part is missing
    name: str = ""  # such as "section [SUM]"; empty for the whole output


class Symptom(NamedTuple):
    """The way in which an answer is wrong."""

    text: str  # completes "It ..."
    trait: str = ""  # set if only cases with this trait can have this symptom
    is_specific: bool = False  # whether the symptom alone identifies the bug


class Explanation(NamedTuple):
    """A bug that reproduces a program's exact outputs on some of the cases that it fails."""

    text: str  # completes "It ..."
    cases: Collection[int]


class Diagnoser(ABC):
    """Kind-specific failure analysis for one list of cases. Each `case` is an index into it."""

    @abstractmethod
    def traits(self, case: int) -> Iterable[str]:
        """Return the features of `case` that a bug may depend on. Each completes "a case with"."""

    @abstractmethod
    def symptom(self, case: int, output: str) -> Symptom:
        """Classify a wrong `output`. Different symptoms are assumed to come from different bugs."""

    def explanations(self, wrong: Mapping[int, str], passed: Set[int]) -> Sequence[Explanation]:
        """Return bugs that explain one program's `wrong` outputs, which are keyed by case index."""
        return ()


@dataclass(frozen=True)
class TypicalBug:
    description: str  # completes "a program that ..."
    hint: str  # a test that would catch it
    caught: bool


class Kind(ABC):
    """A package registers a subclass in the entry-point group `tournament.kinds`."""

    name: ClassVar[str]
    # A dataclass. Its fields are the settings that this kind adds to tournament.toml.
    settings_type: ClassVar[type[Any]] = NoSettings
    # A `Delivery`, or an instance of `tournament.engine.delivery.DeliveryStrategy`.
    delivery: object = Delivery.LAUNCH_PER_CASE
    answer_source: ClassVar[AnswerSource] = AnswerSource.COURSE
    exit_policy: ClassVar[ExitPolicy] = ExitPolicy.ANY_STATUS
    # False if `read` and `answer` normalize cases and answers so that neither can contain prose.
    # Free text is screened for personal details before it is published.
    free_text: ClassVar[bool] = True
    # Whether input is lines of text, so that a missing final newline may be appended.
    line_based_input: ClassVar[bool] = True
    # False if a case is not an input that fuzzing can vary, as a unit test is not.
    reads_input: ClassVar[bool] = True
    naming = Naming()
    # Whether a case's input goes to an interactor, so that a program's output is a transcript.
    is_interactive = False

    def __init__(self, settings: Any = None, home: Path = Path()) -> None:
        """Store `settings`. Relative paths in them are resolved against the directory `home`."""
        self.settings = self.settings_type() if settings is None else settings
        self.home = home

    @abstractmethod
    def read(self, file: SuiteFile) -> list[Case]:
        """Return every case in `file`, including malformed ones. Never raise for invalid input."""

    def discover_cases(
        self, course: Any, entrants: Sequence[Entrant], engine: Any, self_check: bool
    ) -> Mapping[str, Sequence[tuple[SuiteFile, Case]]]:
        """Return the cases, by author, that only a launch can find. `read` gets other authors'."""
        return {}

    def vet(self, case: Case) -> Case:
        """Return `case` with its expected answer and fairness, where the kind can decide them."""
        return case

    def answer(self, case: Case, output: str) -> str | None:
        """Convert `output`, from a reference program or a ruling, to a value for `expected`."""
        return output

    def describe_reference_failure(self, observed: Observation) -> str:
        """Return text that completes "the reference ..." if `observed` is a failure, or else ""."""
        return ""

    @abstractmethod
    def accepts(self, expected: str, output: str) -> bool:
        """Return whether a program's `output` matches `expected`."""

    def accepts_error(self, expected: str, observed: Observation) -> bool | None:
        """Return whether a launch that exited with an error reports the one that is `expected`.

        Return None to judge the launch by its stdout and `exit_policy` instead.
        """
        return None

    def bind_case(self, case: Case) -> Kind:
        """Return the kind whose `accepts` and `difference` apply to `case`, if cases differ."""
        return self

    @abstractmethod
    def publish(self, name: str, cases: Sequence[Case], titles: bool) -> dict[str, bytes]:
        """Serialize `cases` and their expected answers. Return file contents by relative path."""

    @classmethod
    def sample_class(cls) -> Mapping[str, Path]:
        """Return the directories that `tournament init` copies, keyed by relative destination."""
        return {}

    def resources(self) -> Sequence[Resource]:
        return ()

    def build_resources(self, search_path: str) -> Sequence[Resource]:
        """Return the resources that need a toolchain on the programs' PATH, `search_path`."""
        return ()

    def referee_packages(self) -> Sequence[str]:
        """Return the import names of the Python packages that contain the referee."""
        return ()

    def describe_test_format(self) -> str:
        """Return Markdown that tells students how to write tests, for `tournament kit`."""
        return f"Put your tests in files named like `{self.naming.format_input_name('NAME')}`."

    def own_files(self) -> Sequence[Path]:
        """Return the files that the settings refer to. Intake excludes them from submissions."""
        return ()

    @property
    def starters(self) -> Sequence[Case]:
        """The vetted cases that every student receives."""
        return ()

    def simplest_inputs(self) -> Sequence[Input]:
        """Return trivial inputs for streams. A program that answers none alone fails all cases."""
        return ()

    def shape(self, case: Case) -> Hashable:
        """Return one of a few category labels. Streams begin and end with cases of every shape."""
        return None

    def other_layouts(self, given: Input) -> Mapping[str, Input]:
        """Return whitespace variants of `given`, keyed by title, for `tournament check` to run."""
        return {}

    def shown_answer(self, expected: str) -> str:
        """Return `expected` as a program should print it, without comparison directives."""
        return expected

    def explain(self, case: Case) -> list[str]:
        """Return lines that explain why the expected answer of `case` is correct."""
        return []

    def difference(self, expected: str, output: str) -> list[str]:
        """Return lines that locate the difference, or [] if showing both texts is enough."""
        return []

    def drawing(self) -> Drawing | None:
        return None

    def typical_bugs(self, cases: Sequence[Case]) -> Sequence[TypicalBug]:
        """Return common bugs, each with whether `cases` would detect it."""
        return ()

    def size(self, case: Case) -> int:
        """Return the size of `case`. Reports show the smallest case of each failure group."""
        return case.input.size

    def mismatches(self, expected: str, output: str) -> Sequence[Mismatch]:
        """Return the incorrect parts of `output`, if the kind judges an output part by part."""
        return [Mismatch(expected, output)]

    def diagnoser(self, cases: Sequence[Case]) -> Diagnoser | None:
        """Return a `Diagnoser` for `cases`, or None to diagnose them as words and numbers."""
        return None

    def create_mutator(self) -> Mutator | None:
        """Return a `Mutator` for fuzzing, or None to mutate inputs as words, numbers and lists."""
        return None

    def adapt_to_generated_cases(self, examples: Sequence[Case]) -> Kind:
        """Return a kind whose `answer` needs no claimed answer, and follows those of `examples`."""
        return self

    def suite_mistake(self, cases: Sequence[Case]) -> str:
        """Describe a systematic mistake in the vetted suite `cases`, or return "" if none."""
        return ""
