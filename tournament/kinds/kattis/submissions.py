"""The example submissions of a package."""

from collections.abc import Container, Iterator
from fnmatch import fnmatchcase
from pathlib import Path
from typing import NamedTuple

from tournament.core.entrant import Entrant
from tournament.core.languages.source_tree import ProgramCommands
from tournament.course.intake.files import stage_files
from tournament.kinds.kattis.metadata import SubmissionRule, SubmissionRules, load_yaml
from tournament.kinds.kattis.package import list_programs
from tournament.kinds.kattis.programs import (
    UnsupportedProgramError,
    infer_source_commands,
    list_program_files,
)

ACCEPTED = "accepted"


class ExampleSubmission(NamedTuple):
    name: str  # such as accepted/greedy.py. No student's name has a slash.
    path: Path
    commands: ProgramCommands | None
    unsupported_reason: str = ""  # why `commands` is None

    @property
    def is_accepted(self) -> bool:
        return self.path.parent.name == ACCEPTED

    def create_entrant(self, scratch_directory: Path) -> Entrant:
        return Entrant(
            self.name,
            stage_files(list_program_files(self.path), scratch_directory),
            is_staff=True,
            is_planted=not self.is_accepted,
            inferred_commands=self.commands,
        )


def iter_submissions(
    directory: Path, missing_toolchains: Container[str]
) -> Iterator[ExampleSubmission]:
    """Yield the programs in the subdirectories of `directory`, which is submissions/."""
    rules_path = directory / "submissions.yaml"
    rules = load_yaml(rules_path, SubmissionRules).root if rules_path.is_file() else {}
    for verdict_directory in list_programs(directory):
        for path in list_programs(verdict_directory):
            name, rule = f"{verdict_directory.name}/{path.name}", SubmissionRule()
            for pattern, update in rules.items():
                if fnmatchcase(name, pattern) or fnmatchcase(verdict_directory.name, pattern):
                    rule = rule.model_copy(update=update.model_dump(exclude_unset=True))
            try:
                commands = infer_source_commands(
                    list_program_files(path), missing_toolchains, rule.main_file, rule.language
                )
                yield ExampleSubmission(name, path, commands)
            except UnsupportedProgramError as error:
                yield ExampleSubmission(name, path, None, str(error))


def select_reference(submissions: list[ExampleSubmission]) -> str | None:
    """Return the name of the first accepted submission that runs, preferring a native one."""
    candidates = [
        (not submission.commands.run.startswith("./"), submission.name)
        for submission in submissions
        if submission.is_accepted and submission.commands
    ]
    return min(candidates)[1] if candidates else None
