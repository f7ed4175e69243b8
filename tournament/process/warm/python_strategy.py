"""The start strategy that forks each launch of a Python program from a fork server."""

import dataclasses
import platform
import shutil
import sys
import threading
from collections.abc import Sequence
from pathlib import Path
from typing import Self

from tournament.core.case import Input
from tournament.core.observation import TerminationReason
from tournament.process import relaunch
from tournament.process.bundle import write_bundle
from tournament.process.launcher import Launch, LaunchOutcome
from tournament.process.program_context import ProgramContext
from tournament.process.start_strategy import (
    ColdStrategy,
    UnsupportedLaunchError,
    WarmStartError,
    WarmStrategy,
)
from tournament.process.supervised_launch import LaunchSpec, run_supervised_launch
from tournament.process.warm import bytecode, eligibility
from tournament.process.watchdog import Watchdog
lazy from tournament.process.warm.fork_server import ForkServer, SharedSeedError

# Compiling modules costs one extra launch. A warm launch seldom has any left to import.
_COLD_LAUNCHES_BEFORE_COMPILING = 4
_WARM_LAUNCHES_BEFORE_COMPILING = 50
# Since Python 3.13, importing the traceback modules takes ten times as long as a warm launch.
_CRASHES_BEFORE_PRELOADING = 3
_PRELOAD_VARIABLE = "TOURNAMENT_PRELOAD"  # for sitecustomize.py
_SEEDED_MODULES = {"random", "statistics"}  # the preloadable modules that import `random`
_TRACEBACK_MODULES = ["traceback", "_colorize"]
# Unlike time, memory doesn't depend on the machine's load, so it may select the engine's checks.
_MAX_CHEAP_MEMORY_GROWTH_BYTES = 4 << 20
_COLD_START_MARKER = b"\0run me cold\0"  # from sitecustomize.py


class PythonForkStrategy(WarmStrategy):
    def __init__(self, context: ProgramContext, interpreter: str) -> None:
        super().__init__(context)
        self._interpreter = interpreter
        self._are_modules_compiled = False
        self._preloaded_modules: list[str] = []
        self._warm_crash_count = 0
        # Keyed by whether stdout is a terminal, since Python chooses its buffering at start-up.
        self._fork_servers: dict[bool, ForkServer] = {}

    @classmethod
    def create_if_applicable(cls, context: ProgramContext, argv: Sequence[str]) -> Self | None:
        interpreter = eligibility.find_interpreter(argv, context.files)
        return cls(context, interpreter) if interpreter else None

    def enable(self) -> None:
        context = self._context
        if not (context.execution_config.uses_sandbox and _can_trace()):
            raise WarmStartError("warm starts require the sandbox, on x86-64")
        if not eligibility.is_fork_safe(context.files):
            raise WarmStartError("the program has native code or uses a fork-unsafe API")
        self._preloaded_modules = eligibility.select_modules_to_preload(context.files)
        context.ensure_clean_workspace()
        shutil.copy(
            Path(__file__).with_name("sitecustomize.py"), context.workspace.read_only_directory
        )
        context.workspace.take_snapshot()

    def prepare_launch(self, cold_launch_count: int) -> None:
        if not self._are_modules_compiled and (
            cold_launch_count >= _COLD_LAUNCHES_BEFORE_COMPILING
            or self._warm_launch_count >= _WARM_LAUNCHES_BEFORE_COMPILING
        ):
            self._are_modules_compiled = True
            self._compile_modules()

    def launch(self, spec: LaunchSpec) -> LaunchOutcome:
        if spec.case_input != Input(spec.case_input.stdin):
            raise UnsupportedLaunchError("the case has arguments, files or environment variables")
        if spec.options.hash_seed or spec.options.is_repeat:
            raise UnsupportedLaunchError("a repeat needs other addresses or another hash seed")
        use_terminal = spec.options.use_terminal
        fork_server = self._fork_servers.get(use_terminal) or self._start_fork_server(
            spec.argv, use_terminal
        )
        outcome = run_supervised_launch(self._context, spec, fork_server)
        self._warm_launch_count += 1
        if outcome.stderr.endswith(_COLD_START_MARKER):
            raise WarmStartError("a file is open for writing at exit")
        if outcome.status and b"Traceback (most recent call last)" in outcome.stderr:
            self._record_crash()
        # Shells differ in how they report a child that a signal killed.
        if (
            fork_server.has_wrapper
            and outcome.termination is TerminationReason.EXITED
            and outcome.status < 0
        ):
            raise UnsupportedLaunchError("a signal killed the program behind a shell wrapper")
        growth_bytes = outcome.peak_memory_bytes - fork_server.peak_memory_bytes
        return dataclasses.replace(outcome, is_costly=growth_bytes > _MAX_CHEAP_MEMORY_GROWTH_BYTES)

    def stop_servers(self) -> None:
        while self._fork_servers:
            self._fork_servers.popitem()[1].close()

    def _compile_modules(self) -> None:
        """Compile the program's modules in the sandbox, and add the bytecode to its files."""
        context, workspace = self._context, self._context.workspace
        if not (modules := eligibility.select_modules_to_compile(context.files)):
            return
        argv = bytecode.build_compile_argv(self._interpreter, workspace.program_directory, modules)
        outcome = relaunch.launch_with_tmp_retry(
            context, ColdStrategy(context), LaunchSpec(argv, context.execution_config.build_limits)
        )
        if outcome.ok:
            compiled_files = bytecode.parse_compiled_files(modules, outcome.stdout)
            context.ensure_clean_workspace()
            write_bundle(compiled_files, workspace.program_directory)
            workspace.take_snapshot()
            context.files += compiled_files

    def _record_crash(self) -> None:
        """Count a crash. After several, restart the fork servers with `traceback` preloaded."""
        self._warm_crash_count += 1
        is_at_threshold = self._warm_crash_count == _CRASHES_BEFORE_PRELOADING
        if is_at_threshold and not eligibility.may_shadow_stdlib_module(self._context.files):
            self._preloaded_modules += _TRACEBACK_MODULES
            self._start_budget += len(self._fork_servers)
            self._context.close_sandbox()

    def _start_fork_server(self, argv: Sequence[str], use_terminal: bool) -> ForkServer:
        """Start and return a fork server, unless the budget of starts is used up."""
        self._count_server_start("launches write files, which restarts the fork server")
        context = self._context
        sandbox = context.ensure_clean_workspace()
        if context.redirects_tmp:  # a call denied during start-up would be reported only once
            raise WarmStartError("access to /tmp is redirected")
        paths = (context.workspace.read_only_directory, context.env.get("PYTHONPATH"))
        env = context.env | {"PYTHONPATH": ":".join(filter(None, paths))}
        env[_PRELOAD_VARIABLE] = " ".join(self._preloaded_modules)
        # If start-up takes more than half of a limit, the program is judged by cold launches.
        limits = context.execution_config.run_limits
        startup_limits = dataclasses.replace(
            limits, cpu_seconds=limits.cpu_seconds / 2, memory_bytes=limits.memory_bytes // 2
        )
        # A traced process stops at each system call, which doesn't mean that its core is idle.
        hooks = dataclasses.replace(context.hooks, on_check=lambda _: context.hooks.on_check(0))
        fork_server = self._fork_servers[use_terminal] = ForkServer(sandbox)
        try:
            fork_server.start(
                Launch(argv, cwd=context.cwd, env=env, use_terminal=use_terminal),
                Watchdog(sandbox, startup_limits, context.workspace, hooks),
                startup_limits.memory_bytes,
            )
        except SharedSeedError:
            if _SEEDED_MODULES.isdisjoint(self._preloaded_modules):
                raise
            self._preloaded_modules = [
                name for name in self._preloaded_modules if name not in _SEEDED_MODULES
            ]
            self._start_budget += 1
            context.close_sandbox()
            return self._start_fork_server(argv, use_terminal)
        return fork_server


def _can_trace() -> bool:
    """Return whether this is the main thread, which receives timer signals, on x86-64 Linux."""
    is_supported_platform = (
        sys.platform == "linux" and platform.machine() == "x86_64" and sys.maxsize > 1 << 32
    )
    return is_supported_platform and threading.current_thread() is threading.main_thread()
