"""The regex of each symptom: messages of the system, plus those in the language registry."""

import functools
import re
from itertools import islice

from tournament.core.case import Case
from tournament.core.languages.language import join_patterns
from tournament.core.languages.registry import LANGUAGES
from tournament.core.stderr.symptom import StderrSymptom

_MAX_ECHO_CHECKS = 10  # each match costs a search of the case's whole input
_SYSTEM_PATTERNS = {
    StderrSymptom.MISSING_PROGRAM: r": error while loading shared libraries: ",
    StderrSymptom.ACCESS_DENIED: (
        r"Permission denied|not permitted|Read-only file system|EACCES|EPERM|EROFS"
        r"|Network is unreachable|name resolution|resolve host"
    ),
    StderrSymptom.PERMISSION_DENIED: r"(?i:permission denied|EACCES)",
    StderrSymptom.NOT_PERMITTED: r"(?i:not permitted|EPERM)",
    StderrSymptom.DOWNLOAD_FAILED: (
        r"Could(?: not|n't) resolve (?:host|proxy)|unable to resolve host|^curl: \((?:6|7|28)\)"
        r"|^fatal: unable to access 'http"
    ),
    StderrSymptom.MAPPING_FAILED: r"failed to map",
    StderrSymptom.CROSS_DEVICE_LINK: r"cross-device link|EXDEV",
    StderrSymptom.BAD_SYSTEM_CALL: r"Bad system call",
    StderrSymptom.MENTIONS_CHMOD: r"chmod|permissions",
    StderrSymptom.MENTIONS_SIGNAL: r"kill|signal",
    StderrSymptom.OUT_OF_MEMORY: (
        r"(?i:memory|alloc|reserve|mmap|failed to map|new thread|create .*thread|Segmentation"
        r"|Abort)"
    ),
    StderrSymptom.CPU_LIMIT: r"CPU time limit|Killed",
    StderrSymptom.FILE_SIZE_LIMIT: r"File size limit|File too large",
    StderrSymptom.OPEN_FILE_LIMIT: r"[Tt]oo many open files",
    StderrSymptom.PROCESS_LIMIT: r"temporarily unavailable|[Cc]annot fork|(new|native) thread",
    StderrSymptom.SETRLIMIT_FAILED: r"(raise maximum|modify|error setting) limit|exceeds maximum",
    StderrSymptom.STACK_OVERFLOW: r"Segmentation|[Ss]tack.?overflow",
}


@functools.cache
def compile_symptom_pattern(symptom: StderrSymptom) -> re.Pattern[str]:
    """Return the regex of `symptom`. Compiling on first use keeps worker start-up fast."""
    tables = [_SYSTEM_PATTERNS, *(language.symptom_patterns for language in LANGUAGES)]
    return re.compile(join_patterns(table.get(symptom, "") for table in tables), re.MULTILINE)


def find_unechoed_match(
    pattern: re.Pattern[str], stderr: str, case: Case | None
) -> re.Match[str] | None:
    """Return the first match of `pattern` that is not an echo of the case's input, or None."""
    matches = islice(pattern.finditer(stderr), _MAX_ECHO_CHECKS)
    return next((match for match in matches if not (case and case.quotes(match[0]))), None)
