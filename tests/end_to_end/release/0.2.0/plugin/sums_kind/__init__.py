"""A kind from another package: a case is a line of two numbers, and the answer is their sum."""

import re
from dataclasses import dataclass, replace
from pathlib import Path

from tournament.core.case import Case, Input, Status
from tournament.core.kind import AnswerSource, Delivery, ExitPolicy, Kind
from tournament.core.suite_files import Naming
from tournament.core.text import read_text


@dataclass(frozen=True)
class SumsSettings:
    largest: int = 1000


class Sums(Kind):
    name = "sums"
    settings_type = SumsSettings
    naming = Naming(".sums", None)
    delivery = Delivery.STREAM
    answer_source = AnswerSource.REFEREE
    exit_policy = ExitPolicy.ANY

    @classmethod
    def sample_class(cls):
        return {".": Path(__file__).with_name("sample")}

    def read(self, file):
        lines = enumerate(read_text(file.path).splitlines(), 1)
        return [
            self._case(file.label, number, " ".join(line.split()))
            for number, line in lines
            if line.partition("#")[0].strip()
        ]

    def _case(self, label, number, line):
        if not re.fullmatch(r"-?[0-9]{1,9} -?[0-9]{1,9}", line):
            return Case(label, number, status=Status.MALFORMED, reason="two numbers are wanted")
        return Case(label, number, input=Input(f"{line}\n".encode()), identity=line)

    def vet(self, case):
        numbers = [int(word) for word in case.input.stdin.split()]
        if max(map(abs, numbers)) > self.settings.largest:
            return replace(case, status=Status.UNFAIR, reason="a number is too large")
        return replace(case, expected=str(sum(numbers)))

    def accepts(self, expected, output):
        return output.removeprefix("+") == expected

    def publish(self, name, cases, titles):
        return {f"{name}.sums": b"".join(case.input.stdin for case in cases)}
