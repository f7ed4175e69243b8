"""Differential test: a launch in a resident JVM has a cold launch's outcome."""

import shutil
import subprocess

import pytest

from tests.process.warm import java_programs
from tests.process.warm.driver import WarmJob, run_jobs
from tests.process.warm.java_programs import (
    INELIGIBLE_PROGRAMS,
    RELAUNCHED_PROGRAMS,
    WARM_PROGRAMS,
)
from tournament.core.case import Input
from tournament.process.jvm.eligibility import collect_classes
from tournament.process.jvm.java_command import JavaCommand, parse_java_command
from tournament.process.launcher import decode_log
from tournament.process.program_config import LaunchHints, LaunchOptions
from tournament.process.start_strategy import WarmStartError

RUN_COMMAND = "java Main one"
REPEAT_COUNT = 3


def make_launch(program_name, force_cold=False, is_hidden=False, queued_count=100):
    stdin = program_name.encode() + b"\n1 22\ncaf\xc3\xa9\r\nb\rc\xff"
    return Input(stdin), LaunchOptions(force_cold=force_cold), LaunchHints(is_hidden, queued_count)


def get_observable_fields(outcome):
    return outcome.termination, outcome.status, outcome.stdout, decode_log(outcome.stderr)


@pytest.fixture(scope="module")
def class_directory(tmp_path_factory, require_warm_start_support):
    if not shutil.which("javac"):
        pytest.skip("javac is not installed")
    directory = tmp_path_factory.mktemp("java")
    (directory / "Main.java").write_text(java_programs.build_source())
    subprocess.run(["javac", "-J-XX:TieredStopAtLevel=1", "Main.java"], cwd=directory, check=True)
    return directory


@pytest.fixture(scope="module")
def files(class_directory):
    classes = {path.name: path.read_bytes() for path in class_directory.glob("*.class")}
    return classes | {"data.txt": "a\nb\n"}


@pytest.fixture(scope="module")
def outcomes_by_program(files):
    """Launch all programs in one JVM, so that each sees what the others left. Cold comes last."""
    names = [*WARM_PROGRAMS] * REPEAT_COUNT + [*RELAUNCHED_PROGRAMS]
    # A relaunched program's outcome is a cold one, which needs no comparison with another.
    launches = [*map(make_launch, names), *(make_launch(name, True) for name in WARM_PROGRAMS)]
    (result,) = run_jobs(WarmJob(files, launches, RUN_COMMAND, cpu_seconds=3))
    assert result.leaked_process_count == 0
    assert result.server_start_count == len(RELAUNCHED_PROGRAMS), result.log_messages
    outcomes = {name: [] for name in names}
    for name, outcome in zip([*names, *WARM_PROGRAMS], result.outcomes, strict=True):
        outcomes[name].append(outcome)
    return outcomes


@pytest.mark.slow
@pytest.mark.parametrize("name", WARM_PROGRAMS)
def test_resident_outcome_equals_cold_outcome(outcomes_by_program, name):
    *warm_outcomes, cold_outcome = outcomes_by_program[name]
    assert not cold_outcome.is_warm
    for outcome in warm_outcomes:
        assert outcome.is_warm
        assert get_observable_fields(outcome) == get_observable_fields(cold_outcome)


@pytest.mark.slow
@pytest.mark.parametrize("name", RELAUNCHED_PROGRAMS)
def test_launch_that_may_differ_is_repeated_cold(outcomes_by_program, name):
    (outcome,) = outcomes_by_program[name]
    assert not outcome.is_warm


@pytest.mark.slow
def test_cold_relaunch_does_not_see_files_of_resident_launch(outcomes_by_program):
    assert outcomes_by_program["WritesFile"][0].stdout == b"true\n"


@pytest.mark.slow
@pytest.mark.parametrize("name", INELIGIBLE_PROGRAMS)
def test_program_with_global_effects_is_ineligible(files, name):
    with pytest.raises(WarmStartError, match=r"uses|mentions|finalizer"):
        collect_classes(name, lambda class_name: files.get(f"{class_name}.class"))


@pytest.mark.slow
def test_truncated_class_file_is_ineligible(files):
    with pytest.raises(WarmStartError, match="unsupported"):
        collect_classes("Main", {"Main": files["Main.class"][:200]}.get)


@pytest.mark.slow
def test_hidden_and_visible_cases_get_separate_jvms(files):
    launches = [
        make_launch("StaticCounter", queued_count=0),
        *(make_launch("StaticCounter", is_hidden=hidden) for hidden in (False, True, True, False)),
    ]
    (result,) = run_jobs(WarmJob(files, launches, RUN_COMMAND))
    assert [outcome.is_warm for outcome in result.outcomes] == [False, True, True, True, True]
    assert result.server_start_count == 3


@pytest.mark.slow
@pytest.mark.parametrize(("factory", "is_repeat_warm"), [("List", True), ("Set", False)])
def test_repeat_is_resident_unless_a_new_jvm_could_iterate_differently(
    class_directory, factory, is_repeat_warm
):
    source = f"""public class Main {{ public static void main(String[] arguments) {{
        System.out.println(java.util.{factory}.of("a", "b", "c")); }} }}"""
    launches = [
        (Input(b""), LaunchOptions(is_repeat=is_repeat), LaunchHints(queued_count=100))
        for is_repeat in (False, True, True)
    ]
    job = WarmJob({"Main.java": source}, launches, "java Main", build_command="javac Main.java")
    (result,) = run_jobs(job)
    assert [outcome.is_warm for outcome in result.outcomes] == [True, *[is_repeat_warm] * 2]
    assert result.server_start_count == 1


@pytest.mark.slow
def test_wrappers_jars_and_options(files, class_directory):
    jar_command = ["jar", "cfe", "app.jar", "StaticCounter", "StaticCounter.class"]
    subprocess.run(jar_command, cwd=class_directory, check=True)
    jar_files = {"lib/app.jar": (class_directory / "app.jar").read_bytes()}
    wrapper = {"run-stdin-test": '#!/bin/sh\ncd "$(dirname "$0")/lib"\njava -ea -jar app.jar\n'}
    launches = [make_launch("")]
    results = run_jobs(
        WarmJob(jar_files | wrapper, launches),
        WarmJob(jar_files, launches, "java -Xmx200m -cp 'lib/*' StaticCounter"),
        WarmJob(files, launches, "pwd; java StaticCounter"),
        WarmJob(files, launches, "JDK_JAVA_OPTIONS=-Xint java StaticCounter"),
        is_restricted=True,
    )
    outcomes = [result.outcomes[0] for result in results]
    assert [outcome.is_warm for outcome in outcomes] == [True, True, False, False], results
    assert all(outcome.stdout.endswith(b"1\n") for outcome in outcomes)


def test_java_command_is_split_at_the_main_class():
    argv = "java -Xss64m -cp a:b -Dfile.encoding=UTF-8 p.Main -cp x".split()
    assert parse_java_command(argv) == JavaCommand("p.Main", ["-cp", "x"])


@pytest.mark.parametrize(
    "arguments",
    ["Main.java", "-Xss200k Main", "-Xint Main", "@options", "-Djava.security.manager Main", "-ea"],
)
def test_unsupported_java_command_is_refused(arguments):
    with pytest.raises(WarmStartError):
        parse_java_command(["java", *arguments.split()])
