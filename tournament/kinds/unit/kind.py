"""What the kinds `pytest` and `junit` share. A subclass supplies a driver and a syntax."""

import re
from abc import abstractmethod
from collections import defaultdict
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, fields, replace
from pathlib import Path
from typing import Any, ClassVar, override

from tournament.core.case import Case, SuiteFile
from tournament.core.entrant import Entrant
from tournament.core.errors import UsageError
from tournament.core.kind import ExitPolicy, Kind
from tournament.core.observation import Observation
from tournament.core.unit_test import PASSED, UnitFailure, UnitSuite
from tournament.course.programs import ProgramSource
from tournament.kinds.unit.delivery import VARIES, UnitTestDelivery
from tournament.kinds.unit.layout import LibrarySource, UnitTestNaming
from tournament.kinds.unit.protocol import DiscoveredTest
lazy from tournament.kinds.unit import discovery

type Span = tuple[int, int]

DRIVER_VARIABLE = "TOURNAMENT_DRIVER"  # holds the path of the driver's archive


@dataclass(frozen=True)
class UnitTestSettings:
    tests: str | tuple[str, ...] = ()  # patterns of test files, instead of the framework's usual

    def __post_init__(self) -> None:
        if not all(pattern.strip() for pattern in self.test_patterns):
            raise ValueError('tests: expected a file pattern such as "*_test.py", got ""')

    @property
    def test_patterns(self) -> tuple[str, ...]:
        patterns = (self.tests,) if isinstance(self.tests, str) else self.tests
        return tuple(p.replace("\\", "/").removeprefix("./").removeprefix("**/") for p in patterns)


class UnitTestKind(Kind):
    settings_type: ClassVar[type[Any]] = UnitTestSettings
    exit_policy = ExitPolicy.ZERO
    line_based_input = False
    reads_input = False
    naming: UnitTestNaming
    language: ClassVar[str]  # the name of a Pygments lexer
    comment_prefix: ClassVar[str]
    token_pattern: ClassVar[re.Pattern[str]]  # matches a comment, or else a token as group 1
    # Suites in a launch. More repay a slow start, and fewer leave more cached after an edit.
    max_batch_size: ClassVar[int]
    removed_definition: ClassVar[str] = ""  # replaces a test that is removed from its file

    def __init__(self, settings: Any = None, home: Path = Path()) -> None:
        super().__init__(settings, home)
        patterns = self.settings.test_patterns or self.naming.patterns
        self.naming = replace(self.naming, patterns=patterns)
        self.delivery = UnitTestDelivery(self.prepare_program, self.max_batch_size)

    @classmethod
    @override
    def sample_class(cls) -> dict[str, Path]:
        return {".": Path(__file__).with_name("sample") / cls.name}

    @abstractmethod
    def get_driver_commands(self) -> tuple[str | None, str]:
        """Return the commands that build a program, and that start the driver in its directory."""

    @abstractmethod
    def clean_source(self, text: str) -> str:
        """Return a source file as it is published: without comments and unused imports."""

    @abstractmethod
    def get_qualified_name(self, test: DiscoveredTest) -> str:
        """Return the name of `test` without its directory and parameters. Case ids hash it."""

    @abstractmethod
    def format_command(self, test: DiscoveredTest) -> str:
        """Return the command that runs `test` from a download."""

    def prepare_program(self, program: ProgramSource) -> ProgramSource:
        """Return the implementation in `program`, under the driver."""
        build_command, run_command = self.get_driver_commands()
        config = replace(
            program.program_config, build_command=build_command, run_command=run_command
        )
        values = {field.name: getattr(program, field.name) for field in fields(ProgramSource)}
        return replace(LibrarySource(**values, naming=self.naming), program_config=config)

    def split_tokens(self, source: str) -> list[str]:
        """Return the tokens of `source`, without comments. Case ids hash them."""
        return list(filter(None, self.token_pattern.findall(source)))

    def remove_definitions(self, text: str, spans: Collection[Span]) -> str:
        """Return `text` without the definitions at `spans`. Other lines keep their numbers."""
        for start, end in sorted(spans, reverse=True):
            removed = text[start:end]
            indentation = removed[: len(removed) - len(removed.lstrip(" \t"))]
            replacement = indentation + self.removed_definition + "\n" * removed.count("\n")
            text = text[:start] + replacement + text[end:]
        return text

    def select_published_files(
        self, files: Mapping[str, bytes], removed_spans: Mapping[str, Collection[Span]]
    ) -> dict[str, bytes]:
        """Return `files` as they are published, without the tests at `removed_spans`."""
        published_files = dict(files)
        for path, content in files.items():
            if path.endswith(self.naming.input_suffix):
                text = self.remove_definitions(content.decode(), removed_spans.get(path, ()))
                published_files[path] = self.clean_source(text).encode(errors="replace")
        return published_files

    @override
    def describe_test_format(self) -> str:
        patterns = " or ".join(f"`{pattern}`" for pattern in self.naming.patterns)
        return (
            f"Write {self.name} tests in files named {patterns}. Each test is a case, and counts "
            "only if it passes on the course's solution every time. So use only the names and "
            "behaviour that the assignment specifies: no private member, helper of your own "
            "program, reflection or clock."
        )

    @override
    def read(self, file: SuiteFile) -> list[Case]:
        raise UsageError(f"{self.name} tests are found by running them: use `tournament check`")

    @override
    def discover_cases(
        self, course: Any, entrants: Sequence[Entrant], engine: Any, self_check: bool
    ) -> Mapping[str, Sequence[tuple[SuiteFile, Case]]]:
        if not any(entrant.suite_files for entrant in entrants):
            return {}
        return discovery.SuiteDiscoverer(course, entrants, engine, self_check).discover_cases()

    @override
    def answer(self, case: Case, output: str) -> str | None:
        return PASSED if output == PASSED else None

    @override
    def accepts(self, expected: str, output: str) -> bool:
        return output == expected

    @override
    def describe_reference_failure(self, observed: Observation) -> str:
        if observed.output == PASSED:
            return ""
        if observed.output == VARIES:
            return "passes it in some runs and fails it in others"
        summary = UnitFailure.parse_output(observed.output).summary
        if summary.startswith("lacks "):
            return f"{summary.partition(',')[0]}, so that name is not in the interface"
        return f"fails it: it {summary or f'was {observed.describe()}'}"

    @override
    def publish(self, name: str, cases: Sequence[Case], titles: bool) -> dict[str, bytes]:
        """Return each suite's files with only the tests `cases`, in a directory of its own."""
        cases_by_suite = defaultdict[UnitSuite, list[Case]](list)
        for case in cases:
            if case.unit_test:
                cases_by_suite[case.unit_test.suite].append(case)
        if len(cases_by_suite) != 1:  # suites have files of the same name, so each is separate
            return {}
        ((suite, suite_cases),) = cases_by_suite.items()
        retained = {(c.unit_test.path, c.unit_test.span) for c in suite_cases if c.unit_test}
        removed_spans = {
            path: [span for span in spans if (path, span) not in retained]
            for path, spans in suite.test_spans.items()
        }
        files = self.select_published_files(suite.files, removed_spans)
        for case in suite_cases if titles else ():
            if case.unit_test and (watermark := re.match(r"by-[\w-]+", case.title)):
                files[case.unit_test.path] += f"{self.comment_prefix} {watermark[0]}\n".encode()
        return {f"{name}/{path}": content for path, content in files.items()}
