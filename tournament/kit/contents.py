"""Select a kit's files. Each is included explicitly, so nothing else of the class can leak."""

import contextlib
import dataclasses
import itertools
from collections.abc import Mapping, Sequence
from importlib import resources
from pathlib import Path

import tomlkit

from tournament import api
from tournament.core.case import Case
from tournament.core.entrant import KIT_CASES_DIRECTORY, KIT_MARKER, KIT_SUBDIRECTORY
from tournament.core.errors import UsageError
from tournament.course.course import Course
from tournament.course.execution_config import build_execution_config
from tournament.course.intake.files import iter_program_files
from tournament.course.settings import SETTINGS_FILENAME
from tournament.engine.engine import Engine
from tournament.engine.executor import LocalExecutor, count_cores
from tournament.engine.progress import Progress
from tournament.engine.store import Store
from tournament.grading.package_timeout import apply_package_timeout
from tournament.grading.pipeline import vet_suites
from tournament.grading.vetting.suites import get_scored_cases
from tournament.kit.handout import format_handout
from tournament.kit.wheel import build_wheel

# Settings that `check` needs, and that name no person, path, secret or hidden case.
_PUBLIC_SETTINGS = {"title", "kind", "build", "run", "folder", "build_network", "limits", "scoring"}
_WORKFLOW_PATHS = {"github.yml": ".github/workflows/check.yml", "gitlab.yml": ".gitlab-ci.yml"}


@dataclasses.dataclass(frozen=True)
class Kit:
    files: Mapping[str, bytes]  # by relative path
    public_case_count: int


def build_kit(
    class_path: Path, out: Path, config: Path | None, use_sandbox: bool, progress: Progress
) -> Kit:
    """Return the kit of a class. The references run, to answer the public cases."""
    with contextlib.ExitStack() as stack:
        course, submissions, private_paths = stack.enter_context(
            api.open_class(class_path, out, config, is_staff_only=True)
        )
        store = stack.enter_context(contextlib.closing(Store(":memory:")))
        executor = stack.enter_context(contextlib.closing(LocalExecutor(count_cores())))
        execution_config = build_execution_config(course, use_sandbox, private_paths)
        engine = Engine(store, executor, execution_config, progress)
        course, submissions = apply_package_timeout(course, submissions, engine)
        staff = [entrant for entrant in submissions.entrants if entrant.is_staff]
        suites = vet_suites(course, staff, engine)
    public_cases = [case for case in get_scored_cases(suites) if _is_public(case, course)]
    case_files = _publish_suites(course, public_cases)
    wheel_name, wheel = build_wheel()
    course_files = {
        KIT_MARKER: b"",
        wheel_name: wheel,
        **case_files,
        **_read_course_files(course, public_cases),
    }
    templates = resources.files(__package__) / "templates"
    files = {
        "README.md": format_handout(course, wheel_name, bool(case_files)).encode(),
        SETTINGS_FILENAME: _format_settings(course).encode(),
        **{path: (templates / name).read_bytes() for name, path in _WORKFLOW_PATHS.items()},
        **{f"{KIT_SUBDIRECTORY}/{path}": content for path, content in course_files.items()},
    }
    return Kit(files, len(public_cases))


def write_kit(kit: Kit, directory: Path) -> None:
    for name, content in kit.files.items():
        path = directory / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content)
        if content.startswith((b"#!", b"\x7fELF")):
            path.chmod(0o755)


def _is_public(case: Case, course: Course) -> bool:
    return course.settings.reveal == "all" and not case.hidden


def _publish_suites(course: Course, public_cases: Sequence[Case]) -> dict[str, bytes]:
    """Return a directory of files for each author. Numbers replace the authors' names.

    A package's own cases are left out, since they are copied with the package.
    """
    package, files = course.package, {}
    loose_cases = (case for case in public_cases if not (package and package.is_package_case(case)))
    suites = (list(group) for _, group in itertools.groupby(loose_cases, lambda case: case.suite))
    for number, cases in enumerate(suites, 1):
        name = f"public-{number}"
        for path, content in course.kind.publish(name, cases, True).items():
            files[f"{KIT_CASES_DIRECTORY}/{name}/{path.removeprefix(f'{name}/')}"] = content
    return files


def _read_course_files(course: Course, public_cases: Sequence[Case]) -> dict[str, bytes]:
    """Return the provided files, and the public ones that the kind's settings name."""
    paths: dict[str, Path] = {}
    if course.settings.provide:
        provided = iter_program_files(course.base_directory / course.settings.provide)
        paths |= {f"provide/{name}": path for name, path in provided}
    if course.package:
        paths |= course.package.list_public_files(public_cases)
    else:
        paths |= {path.name: path for path in _list_configured_files(course)}
    try:
        return {name: path.read_bytes() for name, path in paths.items()}
    except OSError as error:
        raise UsageError(f"{error.filename}: {error.strerror}") from error


def _list_configured_files(course: Course) -> list[Path]:
    """Return the kind's files, except a default that is installed with this package."""
    kind = course.kind
    return [] if kind.settings == kind.settings_type() else list(kind.own_files())


def _format_settings(course: Course) -> str:
    settings = course.settings
    values = settings.model_dump(
        include=_PUBLIC_SETTINGS, exclude={"scoring": {"weights"}}, exclude_defaults=True
    )
    # `check` reports each of these as missing, unless the instructor adds it to the kit.
    for name in ("provide", "validator", "checker"):
        if getattr(settings, name):
            values[name] = f"{KIT_SUBDIRECTORY}/{name}"
    if settings.reference:
        values["reference"] = "course-reference"
    defaults = dataclasses.asdict(course.kind.settings_type())
    for name, value in dataclasses.asdict(course.kind.settings).items():
        if (relocated := _relocate_paths(value, course)) != defaults[name]:
            values[name] = relocated
    tables = {name: table for name in ("limits", "scoring") if (table := values.pop(name, None))}
    header = "# For `tournament check`. Editing this file does not affect the tournament.\n"
    return header + tomlkit.dumps(values | tables)


def _relocate_paths(value: object, course: Course) -> object:
    """Return a kind's setting, with each path or pattern of its files pointing into the kit."""
    if isinstance(value, tuple | list):
        return tuple(_relocate_paths(item, course) for item in value)
    if isinstance(value, str) and value:
        pattern = (course.base_directory / Path(value).expanduser()).resolve()
        if any(path.resolve().full_match(pattern) for path in course.kind.own_files()):
            return f"{KIT_SUBDIRECTORY}/{pattern.name}"
    return value
