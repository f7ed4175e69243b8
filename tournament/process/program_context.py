"""One program's files, environment and sandbox, restored to the same state for each launch."""

import os
import re
from collections.abc import Callable, Sequence

from tournament.process import command, infrastructure_errors, machine, parent, process_pools
from tournament.process.bundle import Bundle
from tournament.process.debug_builds import install_compiler_script
from tournament.process.environment import build_environment
from tournament.process.execution_config import ExecutionConfig
from tournament.process.launcher import Supervisor
from tournament.process.memory_checkers import SANITIZER_PATTERN
from tournament.process.network_policy import NetworkPolicy
from tournament.process.program_config import ProgramConfig
from tournament.process.watchdog import WatchdogHooks
from tournament.process.workspace import Workspace
lazy from tournament.process.sandbox.sandbox import Sandbox  # importable only on Linux


class ProgramContext:
    """The state that a program's build and all of its launches share."""

    def __init__(
        self,
        files: Bundle,
        program_config: ProgramConfig,
        execution_config: ExecutionConfig,
        workspace: Workspace,
        hooks: WatchdogHooks,
        log: Callable[[str], None],
    ) -> None:
        """`log` receives one message for each decision to start cold or to relaunch."""
        self.files = files
        self.program_config = program_config
        self.execution_config = execution_config
        self.workspace = workspace
        self.hooks = hooks
        self.log = log
        self.cwd = os.path.normpath(
            os.path.join(workspace.program_directory, program_config.working_directory)
        )
        self.env = build_environment(execution_config, workspace) | {"PWD": self.cwd}
        if program_config.compiler_script:
            self.env["PATH"] = install_compiler_script(
                program_config.compiler_script, workspace.read_only_directory, self.env["PATH"]
            )
        if execution_config.uses_sandbox and self.search_source(process_pools.USAGE_PATTERN):
            self.env = process_pools.with_spawn_as_default(self.env, workspace.read_only_directory)
        self.redirects_tmp: bool | None = None  # None until a sandbox is created
        self.network_policy: NetworkPolicy | None = None  # set only during a build
        self._entry_point_argv = self._build_entry_point_argv()
        self._supervisor: Supervisor | None = None
        self._close_callbacks: list[Callable[[], None]] = []
        self._cold_launch_callbacks: list[Callable[[], None]] = []

    def build_argv(self, args: Sequence[str] = ()) -> list[str]:
        """Return the program's run command, followed by `args`."""
        if self.program_config.run_command:
            return command.build_shell_argv(self.program_config.run_command, args)
        return [*self._entry_point_argv, *args]

    def search_source(self, pattern: re.Pattern[bytes]) -> bool:
        """Return whether `pattern` occurs in the program's source files or commands."""
        return infrastructure_errors.search_program_source(self.program_config, self.files, pattern)

    def replace_files(self, files: Bundle) -> None:
        """Make `files` the contents of the workspace from the next launch on."""
        self.files = files
        self._entry_point_argv = self._build_entry_point_argv()
        self.redirects_tmp = self.redirects_tmp or None
        self.close_sandbox()

    def ensure_clean_workspace(self) -> Supervisor:
        """Return a supervisor for a clean workspace. Both are reused until `close_sandbox`."""
        if self._supervisor is None:
            parent.set_stack_limit(self.execution_config.stack_bytes)
            self.workspace.populate(self.files)
            self._supervisor = (
                self._create_sandbox() if self.execution_config.uses_sandbox else Supervisor()
            )
            self._supervisor.uses_sanitizer = bool(
                self.program_config.compiler_script
            ) or self.search_source(SANITIZER_PATTERN)
            self.workspace.take_snapshot()
        return self._supervisor

    def add_close_callback(self, callback: Callable[[], None]) -> None:
        """Call `callback` at each `close_sandbox`, to stop a server that runs in the sandbox."""
        self._close_callbacks.append(callback)

    def add_cold_launch_callback(self, callback: Callable[[], None]) -> None:
        """Call `callback` before each cold launch, to stop a server in the process group."""
        self._cold_launch_callbacks.append(callback)

    def prepare_cold_launch(self) -> None:
        for callback in self._cold_launch_callbacks:
            callback()

    def close_sandbox(self) -> None:
        """Stop the sandbox and its servers. The next launch repopulates the workspace."""
        for callback in self._close_callbacks:
            callback()
        if self._supervisor:
            self._supervisor.close()
            self._supervisor = None

    def can_redirect_tmp(self) -> bool:
        """Return whether the sandbox lacks a private /tmp, but can redirect access to it."""
        if not self.execution_config.uses_sandbox:
            return False
        features = machine.detect_sandbox_features()
        return features.has_seccomp_listener and not features.has_mount_namespace

    def _build_entry_point_argv(self) -> Sequence[str]:
        return command.build_entry_point_argv(
            self.files, self.env["PATH"], self.program_config.working_directory
        )

    def _create_sandbox(self) -> Supervisor:
        if self.redirects_tmp is None:
            self.redirects_tmp = self.can_redirect_tmp() and self.search_source(
                infrastructure_errors.TMP_USAGE_PATTERN
            )
        sandbox = Sandbox(
            self.execution_config,
            self.workspace,
            self.program_config.can_access_referee,
            self.redirects_tmp,
            self.network_policy,
        )
        self.pop_tmp_denial_message = sandbox.pop_denial_message
        return sandbox
