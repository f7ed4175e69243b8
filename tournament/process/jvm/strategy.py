"""The start strategy that runs each launch of a Java program in a resident JVM."""

import re
import sys
import time
from collections.abc import Sequence
from pathlib import Path
from typing import Self

import psutil

from tournament.core.case import Input
from tournament.core.errors import Fault
from tournament.core.observation import TerminationReason
from tournament.core.stderr.evidence import escape_evidence
from tournament.process import toolchains, wrappers
from tournament.process.launcher import STDERR_RETAINED_BYTES, Launch, LaunchOutcome
from tournament.process.program_context import ProgramContext
from tournament.process.start_strategy import UnsupportedLaunchError, WarmStartError, WarmStrategy
from tournament.process.supervised_launch import LaunchSpec
lazy from tournament.process import javac
lazy from tournament.process.jvm import resident_jvm

_JAVA = re.compile("java")
_LAUNCHER_NAME = "tournament.ResidentLauncher"
_AGENT_JAR = "resident-launcher.jar"
# On the boot class path, no class of the program can shadow the launcher.
_MANIFEST = f"Premain-Class: {_LAUNCHER_NAME}\nBoot-Class-Path: {_AGENT_JAR}\n"
_JVM_OPTIONS = (
    "-XX:TieredStopAtLevel=1",  # the optimising compiler would cost more than the launches
    "-XX:+NeverActAsServerClassMachine",  # the serial collector, unless the command names another
    "-XX:-OmitStackTraceInFastThrow",
    "-XX:+UnlockExperimentalVMOptions -XX:hashCode=3",  # consecutive codes, which can be counted
    # The program could catch these errors, which a cold JVM may not raise at the same point.
    "-XX:+ExitOnOutOfMemoryError -XX:+UnlockDiagnosticVMOptions",
    "-XX:AbortVMOnException=java.lang.StackOverflowError",
    "-XX:+SuppressFatalErrorMessage -XX:-CreateCoredumpOnCrash",
)
_MIN_QUEUED_LAUNCHES = 5  # fewer don't repay the JVM's start
# Compiled library code is faster than in a cold JVM. A launch counts only if it would meet the
# time limit when this many times slower.
_TIME_MARGIN_FACTOR = 10
_MAX_WARM_CPU_SECONDS = 1.0  # a longer launch gains little, and a cold one is optimised further
_LIBRARY_LOADING_SECONDS = 1.0  # added to the timeout, so that a JVM survives its first launch


class ResidentJvmStrategy(WarmStrategy):
    def __init__(self, context: ProgramContext) -> None:
        super().__init__(context)
        self._jvm: resident_jvm.ResidentJvm | None = None
        self._is_jvm_for_hidden_cases = self._uses_salted_collections = False

    @classmethod
    def create_if_applicable(cls, context: ProgramContext, argv: Sequence[str]) -> Self | None:
        return cls(context) if wrappers.find_runtime_command(_JAVA, argv, context.files) else None

    def enable(self) -> None:
        if not (self._context.execution_config.uses_sandbox and sys.platform == "linux"):
            raise WarmStartError("a resident JVM requires the sandbox")
        # A cold launch joins the JVM's process group, and would be charged for it.
        self._context.add_cold_launch_callback(self.stop_servers)

    def launch(self, spec: LaunchSpec) -> LaunchOutcome:
        if spec.case_input != Input(spec.case_input.stdin) or spec.options.use_terminal:
            raise UnsupportedLaunchError("the launch has arguments, files, variables or a terminal")
        self._check_can_repeat(spec)  # once that is known, no JVM is started in vain
        if spec.hints.is_hidden != self._is_jvm_for_hidden_cases:
            self._is_jvm_for_hidden_cases = spec.hints.is_hidden
            self.stop_servers()
        try:
            outcome = self._run_in_jvm(self._jvm or self._start_jvm(spec), spec)
        except UnsupportedLaunchError:
            if self._jvm:
                self.stop_servers()  # the program may still be running
                self._check_no_changed_files()
            raise
        except (OSError, psutil.Error) as error:
            raise WarmStartError(f"the resident JVM failed: {error}") from error
        self._check_no_changed_files()
        return outcome

    def stop_servers(self) -> None:
        if self._jvm:
            self._jvm.close()
            self._jvm = None

    def _check_can_repeat(self, spec: LaunchSpec) -> None:
        if spec.options.is_repeat and self._uses_salted_collections:
            raise UnsupportedLaunchError("only a new JVM gives Set.of and Map.of another order")

    def _check_no_changed_files(self) -> None:
        if self._context.workspace.detect_changes()[0]:
            raise WarmStartError("the program writes files")

    def _run_in_jvm(self, jvm: resident_jvm.ResidentJvm, spec: LaunchSpec) -> LaunchOutcome:
        self._uses_salted_collections = jvm.uses_salted_collections
        self._check_can_repeat(spec)
        max_cpu_seconds = min(
            (spec.limits.cpu_seconds - jvm.startup_cpu_seconds) / _TIME_MARGIN_FACTOR,
            _MAX_WARM_CPU_SECONDS,
        )
        # Library classes take time and hash codes when they are first used, so try twice.
        for _ in range(2):
            start_time = time.monotonic()
            status, stdout, stderr, cpu_seconds = jvm.run_main(
                spec.case_input.stdin, max_cpu_seconds + _LIBRARY_LOADING_SECONDS
            )
            if status != resident_jvm.USED_IDENTITY_HASH and cpu_seconds <= max_cpu_seconds:
                break
        else:
            raise UnsupportedLaunchError("a launch is slow, or uses identity hash codes")
        # The message of a ClassCastException names the class loader.
        if status == resident_jvm.UNSUPPORTED or _LAUNCHER_NAME.encode() in stdout + stderr:
            raise UnsupportedLaunchError(
                "a launch had a linkage or cast error, left output unflushed, or used much memory"
            )
        retained_stderr = bytearray(stderr)
        del retained_stderr[STDERR_RETAINED_BYTES:-STDERR_RETAINED_BYTES]
        self._warm_launch_count += 1
        duration_seconds = jvm.startup_cpu_seconds + max(time.monotonic() - start_time, cpu_seconds)
        return LaunchOutcome(
            TerminationReason.EXITED,
            status,
            stdout,
            escape_evidence(bytes(retained_stderr)),
            duration_seconds,
            is_costly=True,  # static initialisers run in every launch
        )

    def _start_jvm(self, spec: LaunchSpec) -> resident_jvm.ResidentJvm:
        if spec.hints.queued_count < _MIN_QUEUED_LAUNCHES:
            raise UnsupportedLaunchError("too few launches are queued to start a resident JVM")
        self._count_server_start("too many launches have needed a cold JVM")
        context = self._context
        agent_path = Path(context.workspace.read_only_directory, _AGENT_JAR)
        source_path = Path(__file__).with_name("ResidentLauncher.java")
        search_path = toolchains.get_search_path(context.execution_config)
        context.ensure_clean_workspace()
        try:
            agent = javac.compile_to_jar(source_path, search_path, manifest=_MANIFEST, release=17)
        except Fault as error:
            raise WarmStartError(str(error)) from error
        agent_path.write_bytes(agent)
        context.workspace.take_snapshot()
        if context.redirects_tmp:  # a denied call would be reported with the wrong launch
            raise WarmStartError("access to /tmp is redirected")
        inherited_options = context.env.get("JAVA_TOOL_OPTIONS", "")
        options = " ".join([f"-javaagent:'{agent_path}'", inherited_options, *_JVM_OPTIONS])
        env = context.env | {"JAVA_TOOL_OPTIONS": options}
        self._jvm = resident_jvm.ResidentJvm(context)
        try:
            self._jvm.start(Launch(spec.argv, cwd=context.cwd, env=env))
        except UnsupportedLaunchError as error:
            raise WarmStartError(f"the resident JVM did not start: {error}") from error
        return self._jvm
