"""An assignment's configuration: its settings and its kind."""

import dataclasses
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

from tournament.core.errors import UsageError
from tournament.core.kind import Kind
from tournament.course.package_kind import PackageKind
from tournament.course.settings import MAX_TIMEOUT_SECONDS, SETTINGS_FILENAME, Settings
from tournament.course.settings_file import load_settings


@dataclass(frozen=True)
class Course:
    settings: Settings
    base_directory: Path  # relative paths in the settings are resolved against it
    kind: Kind

    @property
    def validator(self) -> Path | None:
        return self.base_directory / self.settings.validator if self.settings.validator else None

    @property
    def package(self) -> PackageKind | None:
        return self.kind if isinstance(self.kind, PackageKind) else None

    def get_configured_paths(self) -> list[Path]:
        """Return the paths that the settings name, which must not be read as submissions."""
        settings = self.settings
        directories = (*settings.get_tool_directories(), settings.provide, settings.planted)
        relative_paths = (*directories, settings.roster, settings.moodle_worksheet)
        return [
            *(self.base_directory / name for name in relative_paths if name),
            *self.kind.own_files(),
        ]


def load_course(
    class_directory: Path,
    settings_file: Path | None = None,
    timeout: float | None = None,
    kind_options: Mapping[str, object] | None = None,
) -> Course:
    """Load `settings_file`, or else the settings in `class_directory`, and return the course.

    `timeout` and the values of `kind_options` override the file unless they are None.
    """
    path = settings_file or class_directory / SETTINGS_FILENAME
    settings, kind_type, kind_settings = load_settings(path, required=settings_file is not None)
    if timeout is not None:
        if not 0 < timeout <= MAX_TIMEOUT_SECONDS:
            raise UsageError(
                f"--timeout must be > 0 and <= {MAX_TIMEOUT_SECONDS} seconds, got {timeout}"
            )
        limits = settings.limits.model_copy(update={"timeout": timeout})
        settings = settings.model_copy(update={"limits": limits})
    for name, value in (kind_options or {}).items():
        if value is None:
            continue
        if not hasattr(kind_settings, name):
            raise UsageError(f"--{name} does not apply to this course's kind, {kind_type.name}")
        # A path in an option is relative to the working directory, not to the settings file.
        value = str(value.absolute()) if isinstance(value, Path) else value
        kind_settings = dataclasses.replace(kind_settings, **{name: value})
    kind = kind_type(kind_settings, path.parent)
    if isinstance(kind, PackageKind):
        settings = kind.apply_package_defaults(settings)
    return Course(settings.apply_kind_defaults(kind_type), path.parent, kind)
