"""Start programs confined.

Landlock domains, filters, capabilities and mount namespaces are per thread. So one thread applies
them, once per program, and starts each launch with a cheap vfork, while the worker's main thread
monitors it. That thread is inside the domain, so it must be protected from the program.
"""

import functools
import os
import subprocess
import threading
from concurrent.futures import ThreadPoolExecutor

from py_landlock import LandlockError, get_abi_version, restrict_self

from tournament.core.errors import SandboxUnavailableError
from tournament.core.stderr.evidence import EvidenceType, format_evidence
from tournament.process import mirrors, referee, toolchains
from tournament.process.execution_config import ExecutionConfig, SandboxFeatures
from tournament.process.launcher import Launch, Supervisor
from tournament.process.network_policy import NetworkPolicy
from tournament.process.sandbox import files, kernel, mounts, redirect, syscalls
from tournament.process.sandbox.broker import SyscallBroker
from tournament.process.sandbox.dedicated_thread import DedicatedThread
from tournament.process.sandbox.process_group import ProcessGroup
from tournament.process.workspace import Workspace, get_workspaces_directory

_PROCESS_GROUP = ProcessGroup()


@functools.cache
def detect_features() -> SandboxFeatures:
    """Return the kernel's sandbox features. The first call requires a single-threaded process."""
    try:
        abi, has_mount_namespace = get_abi_version(), mounts.acquire_mount_capability()
        with ThreadPoolExecutor(1) as executor:
            return SandboxFeatures(
                abi, has_mount_namespace, executor.submit(syscalls.can_install_listener).result()
            )
    except (OSError, LandlockError) as error:
        raise SandboxUnavailableError(str(error)) from error


class Sandbox(Supervisor):
    process_group_id: int

    def __init__(
        self,
        execution_config: ExecutionConfig,
        workspace: Workspace,
        can_access_referee: bool = False,
        redirects_tmp: bool = False,
        network_policy: NetworkPolicy | None = None,
    ) -> None:
        """`redirects_tmp` replaces a mount namespace, and slows each syscall that takes a path."""
        available_features = detect_features()
        self._workspace = workspace
        self._network_policy = network_policy
        if network_policy and not available_features.has_seccomp_listener:
            network_policy.was_requested = True
        self._broker: SyscallBroker | None = None
        self._thread = DedicatedThread()
        self._readable_paths = _find_readable_paths(execution_config, can_access_referee)
        self._withheld_paths = (
            () if can_access_referee else referee.get_withheld_paths(execution_config)
        )
        self._writable_directories = list(workspace.writable_directories)
        self._redirector: redirect.TmpRedirector | None = None
        if redirects_tmp:
            reachable_paths = (*self._readable_paths, *self._get_support_paths(), workspace.root)
            self._redirector = redirect.TmpRedirector(
                workspace.private_directories, reachable_paths
            )
            self._writable_directories += workspace.private_directories.values()
        try:
            kernel.disable_tracing()
            self.process_group_id = _PROCESS_GROUP.get_id()
            listener = self._thread.call_function(lambda: self._confine_thread(available_features))
        except (OSError, LandlockError) as error:
            self.close()
            raise SandboxUnavailableError(str(error)) from error
        if listener is not None:
            self._broker = SyscallBroker(
                listener,
                self.process_group_id,
                self._writable_directories,
                self._redirector,
                network_policy,
            )

    def spawn(
        self, launch: Launch, stdin: int, stdout: int, stderr: int
    ) -> subprocess.Popen[bytes]:
        return self._thread.call_function(
            functools.partial(super().spawn, launch, stdin, stdout, stderr)
        )

    def close(self) -> None:
        self._thread.close()
        if self._broker:
            self._broker.close()
            self._broker = None

    def pop_denial_message(self) -> bytes:
        """Return and clear the evidence record of a call on /tmp that could not be emulated."""
        if not self._redirector or not (path := self._redirector.denied_path):
            return b""
        self._redirector.denied_path = None
        return format_evidence(EvidenceType.DENIED_TMP_PATH, path)

    def _get_support_paths(self) -> tuple[str, ...]:
        return (self._workspace.read_only_directory, *self._workspace.resource_paths.values())

    def _confine_thread(self, available_features: SandboxFeatures) -> int | None:
        """Confine the calling thread. Return its seccomp listener descriptor, if it has one."""
        # Computed before mounting, which can turn a symlink to a directory into a directory.
        allowed_paths = files.exclude_paths(self._readable_paths, self._withheld_paths)
        # Python imports only from listable directories, so the referee's parent stays listable.
        listable_paths = set(self._readable_paths).difference(allowed_paths)
        writable_directories = self._writable_directories
        if available_features.has_mount_namespace:
            readable_paths = (*self._readable_paths, *self._get_support_paths())
            writable_directories = mounts.enter_mount_namespace(
                self._workspace, readable_paths, self._withheld_paths
            )
        ruleset = files.build_ruleset(
            available_features.landlock_abi,
            (*allowed_paths, *self._get_support_paths()),
            listable_paths,
            writable_directories,
        )
        try:
            kernel.drop_privileges()
            restrict_self(ruleset, None)
        finally:
            os.close(ruleset)
        syscalls.block_signals_to_worker(threading.get_native_id())
        return syscalls.install_filters(
            available_features,
            self.process_group_id,
            redirect.REDIRECTED_SYSCALLS if self._redirector else (),
            self._network_policy,
        )


def _find_readable_paths(
    execution_config: ExecutionConfig, can_access_referee: bool
) -> tuple[str, ...]:
    packages = (
        referee.find_package_directories(execution_config.referee_packages)
        if can_access_referee
        else ()
    )
    hidden_paths = (
        *execution_config.hidden_paths,
        get_workspaces_directory(),
        os.path.realpath(toolchains.get_downloads_directory()),
        *mirrors.find_credential_files(toolchains.get_search_path(execution_config)),
    )
    return files.exclude_paths(
        (*toolchains.get_readable_paths(execution_config), *packages), hidden_paths
    )
