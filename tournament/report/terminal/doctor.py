"""What `tournament doctor` shows."""

from collections.abc import Iterable, Iterator

import tomlkit
from rich.text import Text

from tournament.core.languages.registry import LANGUAGES
from tournament.core.safe_text import escape_unprintable
from tournament.course.settings import SETTINGS_FILENAME, Settings
from tournament.doctor.sandbox_checks import SandboxCheckResult
from tournament.doctor.toolchain_checks import ToolchainReport, ToolchainResult

_MAX_ERROR_LINES = 4
_DOWNLOADER_NAMES = {language.name for language in LANGUAGES if language.download_directories}


def format_sandbox_report(findings: Iterable[SandboxCheckResult]) -> Iterator[Text]:
    yield Text("The sandbox", "bold")
    for is_ok, text in findings:
        yield (
            _format_status_line("ok", "green", text)
            if is_ok
            else _format_status_line("note", "yellow", text)
        )


def format_toolchain_report(report: ToolchainReport, settings: Settings) -> Iterator[Text]:
    yield Text("\nToolchains", "bold")
    if not report.before:
        yield _format_status_line("FAIL", "red", "None of those asked for is installed.")
    for before, after in zip(report.before, report.after, strict=True):
        yield from _format_toolchain_status(before, after)
    directories_by_command = {
        result.language.command: result.instructor_directory for result in report.after
    }
    for command, directory in directories_by_command.items():
        if directory:
            text = f'Your shell has another {command}. For programs to use it, add "{directory}"'
            yield _format_status_line("note", "yellow", f"{text} to `path`.")
    tool_names = [result.language.name for result in report.before]
    if not report.suggested_settings.build_network and (
        downloader_names := [name for name in tool_names if name in _DOWNLOADER_NAMES]
    ):
        text = f"To download dependencies with {', '.join(downloader_names)}, set "
        yield _format_status_line("note", "yellow", f"{text}build_network = true.")
    if lines := list(format_changed_settings(settings, report.suggested_settings)):
        yield Text(
            f"\nPut these lines in {SETTINGS_FILENAME}, in place of any of the same names. "
            "Those without a [table] go above the first [table].\n",
            "bold",
        )
        yield from (Text(escape_unprintable(line)) for line in lines)


def format_changed_settings(old_settings: Settings, new_settings: Settings) -> Iterator[str]:
    """Yield TOML lines for the settings that `doctor` changed in `new_settings`."""
    changes: dict[str, object] = {
        name: list(getattr(new_settings, name))
        for name in ("path", "grant")
        if getattr(new_settings, name) != getattr(old_settings, name)
    }
    if new_settings.build_network != old_settings.build_network:
        changes["build_network"] = new_settings.build_network
    if limits := {
        name: value
        for name, value in new_settings.limits
        if value != getattr(old_settings.limits, name)
    }:
        changes["limits"] = limits
    yield from filter(None, tomlkit.dumps(changes).split("\n"))


def _format_toolchain_status(before: ToolchainResult, after: ToolchainResult) -> Iterator[Text]:
    """Yield one toolchain's status, from its results `before` and `after` the new settings."""
    name = before.language.name
    if not before.error_output:
        yield _format_status_line("ok", "green", f"{name}: {before.executable_path}")
        if after.error_output:
            yield _format_detail("The lines below break it.")
    elif not after.error_output:
        yield _format_status_line(
            "FAIL", "red", f"{name}: the lines below fix it, with {after.executable_path}"
        )
    else:
        suggested_fix = after.suggested_fix or "no setting that we tried fixes it"
        yield _format_status_line("FAIL", "red", f"{name}: {suggested_fix}")
        yield from map(_format_detail, after.error_output.splitlines()[-_MAX_ERROR_LINES:])


def _format_status_line(status: str, colour: str, text: str) -> Text:
    return Text.assemble((f"  {status:6}", colour), escape_unprintable(text))


def _format_detail(text: str) -> Text:
    return Text(f"{'':8}{escape_unprintable(text)}", "dim")
