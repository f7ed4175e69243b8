"""The warning about programs that pass only because whitespace is ignored."""

import pytest

from tournament.core.case import Case
from tournament.core.observation import Observation
from tournament.course.programs import ProgramSource
from tournament.engine.program_run import ProgramRun
from tournament.grading.judging.grader import Grader
from tournament.grading.judging.layout import describe_ignored_layouts
from tournament.kinds.pairs.kind import Pairs, PairsSettings
from tournament.process.program_config import ProgramConfig

OUTPUTS = {
    "exact": "*\n* *\n",
    "trailing-space": "* \n* * ",
    "one-line": "* * *\n",
    "one-line-too": "* * *\n",
    "wrong": "*\n",
}


@pytest.mark.parametrize(
    ("settings", "references", "expected"),
    [
        (PairsSettings(), ["exact"], ["2 programs pass cases only because whitespace is ignored"]),
        (PairsSettings(), ["one-line"], []),
        (PairsSettings(compare="exact"), [], []),
        (PairsSettings(tolerance=0.1), [], []),
    ],
)
def test_programs_with_a_visibly_different_layout_are_counted(
    tmp_path, settings, references, expected
):
    grader = Grader(Pairs(settings), [Case("", 1, expected="*\n* *\n")], is_sandboxed=True)
    program = ProgramSource(tmp_path, ProgramConfig())
    keys_by_name = {
        name: grader.grade_run(ProgramRun(program, {0: Observation(output)}.items)).respaced_keys
        for name, output in OUTPUTS.items()
    }
    warnings = describe_ignored_layouts(keys_by_name, references)
    assert [warning.partition(" (")[0] for warning in warnings] == expected
