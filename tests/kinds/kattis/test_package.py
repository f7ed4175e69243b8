import pytest

import tournament
from tests.classroom import read_csv_records, run_cli, write_files
from tests.end_to_end.documented_examples import HOW_TO_DIRECTORY, get_failed_verdicts
from tests.kinds.kattis.packages import DOUBLING_PACKAGE, write_class
from tournament.api import open_class
from tournament.core.errors import UsageError
from tournament.core.observation import Observation
from tournament.core.verdict import Verdict
from tournament.course.course import load_course
from tournament.grading.judging.checker_protocol import parse_decision
from tournament.grading.judging.judge import judge_observation


def read_package(directory, changes, settings=""):
    """Return the course and submissions of a class with DOUBLING_PACKAGE and `changes` to it."""
    write_class(directory, DOUBLING_PACKAGE | changes, settings=settings)
    with open_class(directory, directory / "out") as (course, submissions, _):
        return course, submissions


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("problem.yaml", None, "problem.yaml: No such file"),
        ("problem.yaml", "name: a\nlimits: [", "problem.yaml, line 2: not valid YAML"),
        ("problem.yaml", "- a", "problem.yaml: expected a map"),
        ("problem.yaml", "validator_flag: a", "problem.yaml: validator_flag: no such key"),
        ("problem.yaml", "limits: {memory: 1GB}", "problem.yaml: limits.memory: "),
        ("problem.yaml", "limits: {time_limit: 0}", "problem.yaml: limits.time_limit: "),
        ("problem.yaml", "problem_format_version: 2031-01", "yaml: problem_format_version: "),
        ("problem.yaml", "validator_flags: float_tolerance", "yaml: validator_flags: float_tol"),
        ("problem.yaml", "validation: custom", "yaml: validation: requires an output validator"),
        ("problem.yaml", "type: scoring", "yaml: type: scoring problems are not supported"),
        ("problem.yaml", "validation: custom score", "yaml: validation: scoring problems are not"),
        ("problem.yaml", "type: [interactive, multi-pass]", "yaml: type: multi-pass problems"),
        ("problem.yaml", "type: submit-answer", "yaml: type: submit-answer problems"),
        ("output_validators/check.sh", "exit 42", "yaml: validation: must be custom"),
        ("data/secret/test_group.yaml", "output_validator_args: [x]", "p.yaml: output_validator_"),
        ("data/secret/1.yaml", "args: {a: b}", "1.yaml: args: "),
        ("data/secret/1.ans", None, "secret/1.ans: No such file"),
        ("data/secret/2.ans", "", "2.ans: there is no 2.in"),
        ("input_validators/format.ctd", "INT(1, 2)\nEND", "format.ctd, line 2: not valid"),
        ("submissions/accepted/double.sh", None, "accepted: no submission can be run"),
    ],
)
def test_a_malformed_or_unsupported_package_is_refused(tmp_path, name, content, message):
    with pytest.raises(UsageError) as error:
        read_package(tmp_path, {name: content})
    assert message in str(error.value)


def test_a_validator_that_cannot_run_is_a_warning_unless_it_is_the_only_one(tmp_path):
    changes = {"input_validators/format.viva": "<n>;"}
    assert any("format.viva" in text for text in read_package(tmp_path / "a", changes)[1].warnings)
    with pytest.raises(UsageError, match=r"format\.viva can't be run"):
        read_package(tmp_path / "b", changes | {"input_validators/validate.sh": None})


def test_a_submission_that_cannot_run_is_left_out_with_a_warning(tmp_path):
    sources = {"a.pl": "main :- halt.", "b.py": "#!/usr/bin/python2", "c.js": "", "d.sim": ""}
    changes = {f"submissions/accepted/{name}": text for name, text in sources.items()}
    course, submissions = read_package(tmp_path, changes, 'unsupported = ["node"]')
    assert course.settings.reference == ("accepted/double.sh",)
    assert [e.name for e in submissions.entrants if e.program] == ["accepted/double.sh"]
    assert all(f"{name} is left out" in " ".join(submissions.warnings) for name in sources)


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_the_limits_of_the_package_apply_unless_the_course_sets_them(tmp_path, encoding):
    metadata = "limits:\r\n  time_limit: 1.5\r\n  memory: 256\r\n  output: 2\r\n".encode(encoding)
    course, _ = read_package(tmp_path, {"problem.yaml": metadata}, "limits.memory_mb = 100")
    limits = course.settings.limits
    assert (limits.timeout, limits.memory_mb, limits.output_kb) == (1.5, 100, 2048)
    assert load_course(tmp_path, timeout=3).settings.limits.timeout == 3


def test_each_case_has_the_options_of_its_nearest_group(tmp_path):
    changes = {
        "problem.yaml": "validator_flags: case_sensitive",
        "data/testdata.yaml": "output_validator_flags: float_tolerance 0",
        "data/secret/loose/testdata.yaml": "output_validator_flags: float_tolerance 0.1",
        "data/secret/loose/1.in": "5\n",
        "data/secret/loose/1.ans": "10\n",
        **{f"data/invalid_output/1.{suffix}": "3\n" for suffix in ("in", "ans", "out")},
        "data/invalid_input/1.in": "x\n",
    }
    course, submissions = read_package(tmp_path, changes)
    files = [file for entrant in submissions.entrants for file in entrant.suite_files]
    actual = {
        case.file: (
            case.hidden,
            judge_observation(course.kind, case, Observation(f"{int(case.expected)}.5")),
            judge_observation(course.kind, case, Observation(case.expected, status=1)),
        )
        for file in files
        for case in course.kind.read(file)
    }
    assert actual == {
        "sample/1.in": (False, Verdict.WRONG, Verdict.CRASH),
        "secret/1.in": (True, Verdict.WRONG, Verdict.CRASH),
        "secret/loose/1.in": (True, Verdict.PASS, Verdict.CRASH),
    }


@pytest.mark.parametrize(
    ("name", "problem_type"), [("score.txt", "scoring"), ("nextpass.in", "multi-pass")]
)
def test_a_checker_that_writes_a_score_or_a_next_pass_is_refused(name, problem_type):
    with pytest.raises(UsageError, match=problem_type):
        parse_decision(Observation(status=42, files=((f"tournament-case/feedback/{name}", b""),)))


@pytest.mark.slow
def test_validators_receive_their_arguments_and_must_all_accept(tmp_path):
    package = DOUBLING_PACKAGE | {
        "problem.yaml": "validation: custom\nvalidator_flags: 60\nconstants: {factor: 2}",
        "data/secret/testdata.yaml": "input_validator_flags: 50",
        "data/secret/1.ans": "no output\n",
        "output_validators/a/run": '#!/bin/sh\nread n; [ "$n" -le $4 ] && exit 42; exit 43',
        "output_validators/b.sh": 'read n <$1; read m; [ "$m" -ge $((n * 2)) ] && exit 42; exit 43',
        "include/default/factor": "{{factor}}",
        "submissions/accepted/double.sh": "read n; echo $((n * $(cat factor)))",
        "submissions/wrong_answer/too_low.sh": "echo 2",
    }
    files = {"triples/main.sh": "read n; echo $((n * 3))"}
    files |= {"triples/valid.in": "50\n", "triples/invalid.in": "51\n", "triples/small.in": "4\n"}
    results = tournament.run(
        write_class(tmp_path / "class", package, files), out=tmp_path / "out", timeout=5
    )
    assert {case.title: case.status for case in results.suites["triples"]} == {
        "invalid": "unfair",
        "small": "counts",
        "valid": "unanswered",  # the first output validator rejects the reference's 100
    }
    assert [case.expected for case in results.cases] == ["2\n", "no output\n", "8\n"]
    assert get_failed_verdicts(results) == {
        "accepted/double.sh": {},
        "triples": {"problem/data/1": "wrong"},
        "wrong_answer/too_low.sh": {"problem/data/1": "wrong", "triples/small": "wrong"},
    }


@pytest.mark.slow
def test_the_guide_runs_as_written(tmp_path):
    page = (HOW_TO_DIRECTORY / "kattis-problem.md").read_text()
    settings, commands = (page.split(f"```{name}\n")[1].split("```")[0] for name in ("toml", "sh"))
    first_command, *other_commands = (line.split()[1:] for line in commands.splitlines())
    run_cli(*first_command, cwd=tmp_path)
    write_files(tmp_path / "median", {"tournament.toml": settings})
    check_output, _ = (run_cli(*command, cwd=tmp_path) for command in other_commands)
    assert "planted" in check_output
    rows = read_csv_records(tmp_path / "results/failures.csv")
    failed_names = sorted(row["implementation"] for row in rows)
    # Four cases have a fractional median, three are misleading unsorted, and one has repeats.
    assert failed_names == [
        *["rounds-down"] * 4,
        *["skips-sorting"] * 3,
        "wrong_answer/drops_repeats.py",
    ]
    site_text = "".join(path.read_text() for path in tmp_path.glob("results/site/data/*.js"))
    assert "1 2 9" in site_text and "4 9 1 7 2" not in site_text


@pytest.mark.slow
def test_a_missing_time_limit_is_derived_from_the_slowest_accepted_submission(tmp_path):
    source = "import time\nwhile time.process_time() < 0.3: pass\nprint(int(input()) * 2)"
    package = DOUBLING_PACKAGE | {
        "problem.yaml": "limits: {time_multiplier: 100, time_resolution: 25}",
        "submissions/accepted/slow.py": source,
    }
    class_directory = write_class(tmp_path / "class", package)
    first, second = (tournament.run(class_directory, out=tmp_path / "out") for _ in range(2))
    assert first.settings.limits.timeout == 50 and "timeout = 50" in first.warnings[-1]
    assert (second.launches, second.warnings) == (0, first.warnings)
