"""This module defines a new way of delivering cases, and runs a tournament through it."""

import json
from dataclasses import replace
from importlib.metadata import EntryPoint, EntryPoints
from itertools import groupby

import pytest

import tournament
from tests import classroom
from tournament.core.case import Case, Input
from tournament.core.kind import AnswerSource, Kind
from tournament.core.suite_files import Naming
from tournament.core.verdict import Verdict
from tournament.engine.delivery import DeliveryStrategy, get_delivery_strategy
from tournament.engine.messages import LaunchRequest
from tournament.engine.program_run import ProgramRun

# Imports the entrant's function, and prints each result by case id, in reverse order.
TEST_RUNNER = """python3 -c '
import json, sys
from solution import double
for case_id, number in reversed(json.load(sys.stdin).items()):
    print(case_id, double(number), flush=True)
'"""


class ResultsByIdDelivery(DeliveryStrategy):
    """One launch of a test runner receives a whole suite, and reports results by case id."""

    def prepare_program(self, program):
        config = replace(program.program_config, run_command=TEST_RUNNER)
        return replace(program, program_config=config)

    def build_case_inputs(self, cases):
        inputs = []
        for _, suite in groupby(cases, lambda case: case.suite):
            numbers = {case.id: int(case.input.stdin) for case in suite}
            inputs += [Input(json.dumps(numbers).encode())] * len(numbers)
        return inputs

    def create_plan(self, stage, isolate):
        def run_program(program, launcher):
            outcomes = launcher([LaunchRequest((index,)) for index in stage.input_indexes])
            observations = []
            for case, outcome in zip(stage.cases, outcomes, strict=True):
                observed = outcome.to_observation()
                results = dict(map(str.split, observed.output.splitlines()))
                observations.append(observed._replace(output=results.get(case.id, "")))
            return [ProgramRun(program, lambda: enumerate(observations))]

        return run_program

    create_reference_plan = create_plan

    def judge_framing(self, observed):
        return Verdict.PASS if observed.output else Verdict.NO_ANSWER


class DoublingKind(Kind):
    name = "doubling"
    naming = Naming(".numbers", None)
    delivery = ResultsByIdDelivery()
    answer_source = AnswerSource.REFEREE

    def read(self, file):
        return [
            Case(file.label, number, input=Input(line.encode()), identity=line)
            for number, line in enumerate(file.path.read_text().splitlines(), 1)
        ]

    def vet(self, case):
        return replace(case, expected=str(2 * int(case.input.stdin)))

    def accepts(self, expected, output):
        return output == expected

    def publish(self, name, cases, titles):
        return {f"{name}.numbers": b"\n".join(case.input.stdin for case in cases)}


@pytest.mark.slow
def test_a_new_delivery_strategy_runs_a_tournament(tmp_path, monkeypatch):
    entry_point = EntryPoint("doubling", f"{__name__}:DoublingKind", "tournament.kinds")
    monkeypatch.setattr("tournament.course.kinds.entry_points", EntryPoints([entry_point]).select)
    files = {
        "tournament.toml": 'kind = "doubling"\nrun = "python3 solution.py"',
        "implementations/correct/solution.py": "def double(n): return 2 * n",
        "implementations/drops-sign/solution.py": "def double(n): return 2 * abs(n)",
        "implementations/exits-on-zero/solution.py": "def double(n): return 2 * n or exit()",
        "suites/correct.numbers": "0\n-3\n4\n",
        "suites/drops-sign.numbers": "5\n6\n",
    }
    results = tournament.run(classroom.write_files(tmp_path / "class", files), out=tmp_path / "out")
    assert classroom.read_failures(tmp_path / "out") == {
        "drops-sign": {("correct", 2): "wrong"},
        "exits-on-zero": {("correct", 1): "no answer"},
    }
    assert results.launches == 3 * 2  # one per program and suite


def test_an_invalid_delivery_is_rejected():
    kind = DoublingKind()
    kind.delivery = "stream"
    with pytest.raises(TypeError, match=r"DoublingKind\.delivery must be"):
        get_delivery_strategy(kind)
