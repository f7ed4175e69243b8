"""Mutate one line of a C program, and record the mutant's output."""

import os
import re
import signal
import subprocess
from pathlib import Path
from typing import NamedTuple

from tournament.core.observation import Observation, TerminationReason

# The possible replacements of each token.
REPLACEMENTS = {
    " < ": [" <= ", " > "], " <= ": [" < "], " > ": [" >= ", " < "], " >= ": [" > "],
    " == ": [" != "], " != ": [" == "], " && ": [" || "], " || ": [" && "],
    " + ": [" - "], " - ": [" + "], " * ": [" + "], " / ": [" * "], " % ": [" / "],
    " += ": [" = ", " -= "], " *= ": [" = ", " += "], " &= ": [" = "], " |= ": [" = "],
    "++": ["--"], "--": ["++"], "!": [""], "true": ["false"], "false": ["true"],
    "long long": ["int"], "double": ["float", "int"],
}  # fmt: skip
TOKEN = re.compile(
    r'/\*.*|"[^"]*"|\'[^\']*\'|(?<![\w.])\d+\b|' + "|".join(map(re.escape, REPLACEMENTS))
)
STATEMENT = re.compile(
    r" +(if \(.*\) [a-z].*|[a-z_]+(\W\S*)? [-+*&|]?= .*|\S+(\+\+|--)|\w+\(.*\));"
)


class Mutation(NamedTuple):
    line: int  # 0-based
    before: str
    after: str


def list_mutations(source):
    all_mutations = []
    for number, line in enumerate(source.split("\n")):
        if line.startswith(("#", "/*", " *")):
            continue
        mutated_lines = [";"] if STATEMENT.fullmatch(line) else []
        for token in TOKEN.finditer(line):
            mutated_lines += [
                line[: token.start()] + new + line[token.end() :]
                for new in list_replacements(token[0])
            ]
        all_mutations += [Mutation(number, line, after) for after in mutated_lines if after != line]
    return all_mutations


def list_replacements(token):
    if token.isdigit():
        return [str(int(token) + 1), str(int(token) - 1)]
    if token.startswith('"'):
        lower_precision = re.sub(r"%\.(\d)f", lambda match: f"%.{int(match[1]) - 1}f", token)
        return [lower_precision, token[:2].upper() + token[2:]]
    return REPLACEMENTS.get(token, [])


class MutantRunner:
    """Builds mutants of one source, and runs each on the same inputs, one process per input."""

    def __init__(self, source, inputs, directory, env):
        self.source, self.input_count, self.directory = source, len(inputs), directory
        self.env = {"CASES": str(directory / "cases"), **env}
        (directory / "cases").write_bytes(b"".join(stdin + b"\0" for stdin in inputs))
        driver = Path(__file__).with_name("each_case.c")
        subprocess.run(["cc", "-O0", "-c", driver, "-o", directory / "each_case.o"], check=True)

    def run_mutant(self, *changes):
        """Return one observation per input for the mutant with `changes`.

        Return None if it fails to compile, or if the driver aborts after too many timeouts.
        """
        lines = self.source.split("\n")
        for change in changes:
            lines[change.line] = change.after
        (self.directory / "mutant.c").write_text("\n".join(lines))
        build = "cc -O0 -w mutant.c each_case.o -Wl,--wrap=getchar -o mutant".split()
        if subprocess.run(build, cwd=self.directory, capture_output=True).returncode:
            return None
        process = subprocess.run(
            ["./mutant"],
            cwd=self.directory,
            env=self.env,
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
            timeout=120,
        )
        fields = process.stdout.decode(errors="replace").split("\0")
        if len(fields) != 2 * self.input_count + 1:
            return None
        return list(map(make_observation, fields[:-1:2], map(int, fields[1::2]), strict=True))


def make_observation(output, status):
    if status == signal.SIGPROF:
        return Observation(termination=TerminationReason.TIME)
    if status == signal.SIGPIPE:
        return Observation(output[:100], TerminationReason.OUTPUT)
    return Observation(output, status=os.waitstatus_to_exitcode(status))
