"""Select the probe programs that `doctor` runs from the language registry."""

from collections.abc import Iterable

from tournament.core.errors import UsageError
from tournament.core.languages.language import ProbeProgram
from tournament.core.languages.registry import LANGUAGES

PROBES = tuple(probe for language in LANGUAGES for probe in language.probes)


def select_probes(names: Iterable[str]) -> list[ProbeProgram]:
    """Return the probes whose name or command is in `names`, ignoring case."""
    selected = []
    for name in names:
        matches = [probe for probe in PROBES if name.lower() in (probe.name.lower(), probe.command)]
        if not matches:
            known_commands = ", ".join(dict.fromkeys(probe.command for probe in PROBES))
            raise UsageError(f"--only: unknown language {name}; expected one of {known_commands}")
        selected += matches
    return list(dict.fromkeys(selected))
