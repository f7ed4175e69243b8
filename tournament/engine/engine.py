"""Get each program's observation of each case, running only the launches missing from the store."""

import hashlib
import itertools
import logging
import time
from collections.abc import Callable, Mapping, Sequence
from concurrent.futures import FIRST_EXCEPTION, ThreadPoolExecutor, wait
from dataclasses import astuple, replace
from functools import cached_property

from tournament.core.case import Case
from tournament.core.errors import Fault, SandboxUnavailableError, UsageError
from tournament.core.kind import Kind
from tournament.core.observation import Observation, TerminationReason
from tournament.course.programs import ProgramSource
from tournament.engine.cached_launcher import BuildFailedError, CachedLauncher
from tournament.engine.delivery import DeliveryStrategy, get_delivery_strategy
from tournament.engine.delivery.launch_per_case import PerCaseDelivery
from tournament.engine.delivery.strategy import LaunchPlan
from tournament.engine.executor import Executor
from tournament.engine.messages import LaunchRequest, ProgramJob
from tournament.engine.program_run import ProgramRun, merge_runs
from tournament.engine.progress import Progress, format_eta
from tournament.engine.stage import Stage
from tournament.engine.store import Store
from tournament.engine.streams.program import GlobalFailure
from tournament.process import bundle
from tournament.process.execution_config import ExecutionConfig
from tournament.process.program_config import LaunchOptions, ProgramConfig

_logger = logging.getLogger(__name__)

__all__ = ["Engine", "ProgramRun"]

_PROGRESS_INTERVAL_SECONDS = 0.25


class Engine:
    def __init__(
        self,
        store: Store,
        executor: Executor,
        execution_config: ExecutionConfig,
        progress: Progress,
        isolate: bool = False,
        use_cache: bool = True,
    ) -> None:
        self.execution_config = execution_config
        self.progress = progress
        self._isolate = isolate
        self._store = store
        self._executor = executor
        self._launchers: list[CachedLauncher] = []
        self._program_keys: set[str] = set()
        if not use_cache:
            store.delete_all_except((), ())

    @property
    def launch_count(self) -> int:
        """The number of launches executed, excluding cache hits."""
        return sum(launcher.launch_count for launcher in self._launchers)

    def set_execution_config(self, execution_config: ExecutionConfig) -> None:
        """Use `execution_config` for all later launches."""
        self.execution_config = execution_config
        vars(self).pop("_machine_fingerprints", None)

    def observe_programs(
        self,
        title: str,
        programs: Mapping[str, ProgramSource],
        cases: Sequence[Case],
        kind: Kind,
        isolate: bool = False,
    ) -> dict[str, ProgramRun]:
        """Run `programs` on `cases` with the delivery strategy of `kind`. Return runs by name.

        `isolate` forbids pooled and warm launches in this call, even if the engine allows them.
        """
        strategy = get_delivery_strategy(kind)
        prepared = {name: strategy.prepare_program(program) for name, program in programs.items()}
        runs = self._run_stages(
            title, strategy, strategy.create_plan, prepared, cases, kind, isolate
        )
        return {name: attempts[0] for name, attempts in runs.items()}

    def run_per_case(self, title: str, program: ProgramSource, cases: Sequence[Case]) -> ProgramRun:
        """Launch the course's `program`, such as a validator, once per case. Return its run."""
        strategy = PerCaseDelivery(may_vary=False)
        name = program.directory.name
        runs = self._run_stages(title, strategy, strategy.create_plan, {name: program}, cases)
        return runs[name][0]

    def run_selected_cases(
        self,
        title: str,
        programs: Mapping[str, ProgramSource],
        cases: Sequence[Case],
        indexes_by_name: Mapping[str, Sequence[int]],
    ) -> dict[str, ProgramRun]:
        """Launch each program once, cold, on each of its own indexes into the visible `cases`."""
        assert not any(case.hidden for case in cases)
        stage = self._create_stage(PerCaseDelivery(), cases, None)

        def run_program(program: ProgramSource, launcher: CachedLauncher) -> list[ProgramRun]:
            indexes, options = (
                indexes_by_name[launcher.program_name],
                LaunchOptions(force_cold=True),
            )
            outcomes = launcher(
                [LaunchRequest((stage.input_indexes[i],), options) for i in indexes]
            )
            observations = [outcome.to_observation() for outcome in outcomes]
            return [ProgramRun(program, lambda: zip(indexes, observations, strict=True))]

        runs = self._run_programs(title, stage, programs, run_program)
        return {name: attempts[0] for name, attempts in runs.items()}

    def run_reference(
        self, title: str, program: ProgramSource, cases: Sequence[Case], kind: Kind
    ) -> list[ProgramRun]:
        """Return several runs of `program` on `cases`, to detect nondeterministic answers."""
        strategy = get_delivery_strategy(kind)
        name = f"{program.directory.name} (reference)"
        programs = {name: strategy.prepare_program(program)}
        runs = self._run_stages(
            title, strategy, strategy.create_reference_plan, programs, cases, kind
        )
        return runs[name]

    def prune_store(self) -> None:
        """Delete the store entries that this run did not use. Call only after a complete run."""
        used_ids = itertools.chain.from_iterable(launcher.used_ids for launcher in self._launchers)
        self._store.delete_all_except(self._program_keys, used_ids)

    @cached_property
    def _machine_fingerprints(self) -> set[str]:
        return self._executor.get_machine_fingerprints(self.execution_config)

    def _build_program(self, title: str, program: ProgramSource) -> ProgramJob:
        """Return the staff's `program` with its build. Errors call it `title`."""
        run = self.run_per_case(f"Building {title}", program, [])
        if run.fault:
            raise Fault(f"{title} could not be built: {run.fault}")
        if run.global_failure:
            raise UsageError(f"{title} does not build:\n{run.build_log}")
        key = compute_program_key(run.files_digest, program.program_config)
        build = self._store.get_build(key, self._machine_fingerprints, with_content=True)
        return ProgramJob(key, program.program_config, program.build_bundle(), build)

    def _run_stages(
        self,
        title: str,
        strategy: DeliveryStrategy,
        create_plan: Callable[[Stage, bool], LaunchPlan],
        programs: Mapping[str, ProgramSource],
        cases: Sequence[Case],
        kind: Kind | None = None,
        isolate: bool = False,
    ) -> dict[str, list[ProgramRun]]:
        """Run a stage of the visible `cases`, then one of the hidden ones. Return merged attempts.

        Visible output is published, a reference's too. A launch could read a hidden case that
        shared it, or the arguments of an overlapping one from /proc.
        """
        parts = [
            part
            for is_hidden in (False, True)
            if (part := [index for index, case in enumerate(cases) if case.hidden == is_hidden])
        ]
        stage_runs = []
        for part in parts or [[]]:
            stage = self._create_stage(strategy, [cases[index] for index in part], kind)
            plan = create_plan(stage, isolate or self._isolate)
            stage_runs.append(self._run_programs(title, stage, programs, plan))
        if len(stage_runs) == 1:
            return stage_runs[0]
        merged_runs = {}
        for name in programs:
            attempts = [runs[name] for runs in stage_runs]
            # A stage that needed fewer attempts repeats its last.
            merged_runs[name] = [
                merge_runs(
                    [
                        (part, runs[: count + 1][-1])
                        for part, runs in zip(parts, attempts, strict=True)
                    ]
                )
                for count in range(max(map(len, attempts)))
            ]
        return merged_runs

    def _create_stage(
        self, strategy: DeliveryStrategy, cases: Sequence[Case], kind: Kind | None
    ) -> Stage:
        case_inputs = strategy.build_launch_inputs(cases, self._build_program)
        extra_inputs = strategy.get_extra_inputs(kind) if kind else ()
        return Stage(cases, kind, self.execution_config, case_inputs, extra_inputs)

    def _run_programs(
        self, title: str, stage: Stage, programs: Mapping[str, ProgramSource], plan: LaunchPlan
    ) -> dict[str, list[ProgramRun]]:
        """Execute `plan` once per distinct program, concurrently. Return runs by program name."""
        runs: dict[str, list[ProgramRun]] = {}
        keys: dict[str, tuple[str, str]] = {}
        for name, program in programs.items():
            try:
                digest = bundle.compute_digest(program.build_bundle()).hex()
            except OSError as error:
                runs[name] = [ProgramRun(program, fault=f"its files could not be read: {error}")]
            else:
                keys[name] = compute_program_key(digest, program.program_config), digest
        names_by_key = {key: name for name, (key, _) in keys.items()}
        for name, (key, _) in keys.items():
            if name != names_by_key[key]:
                _logger.info(
                    "%r: reusing the launches of the identical %r", name, names_by_key[key]
                )
        self._program_keys |= names_by_key.keys()
        shared_arguments = (
            self._store,
            self._executor,
            self._machine_fingerprints,
            stage.workload,
            stage.digests,
        )
        launchers = {
            name: CachedLauncher(*shared_arguments, key, programs[name], name)
            for key, name in names_by_key.items()
        }
        self._launchers += launchers.values()
        distinct_runs = self._run_in_threads(
            title,
            launchers,
            lambda name: _execute_plan(plan, stage, programs[name], launchers[name]),
        )
        for name, (key, digest) in keys.items():
            runs[name] = [
                replace(run, program=programs[name], files_digest=digest)
                for run in distinct_runs[names_by_key[key]]
            ]
        return {name: runs[name] for name in programs}

    def _run_in_threads(
        self,
        title: str,
        launchers: Mapping[str, CachedLauncher],
        run_program: Callable[[str], list[ProgramRun]],
    ) -> dict[str, list[ProgramRun]]:
        """Call `run_program` for each name in a thread pool, and return the results by name.

        Progress is reported meanwhile. After an interrupt, closing the executor ends the threads.
        """
        thread_pool, start_time = (
            ThreadPoolExecutor(self._executor.get_concurrency()),
            time.monotonic(),
        )
        try:
            futures = {name: thread_pool.submit(run_program, name) for name in launchers}
            pending = set(futures.values())
            while pending:
                active_launches = {
                    n: progress
                    for n, launcher in launchers.items()
                    if (progress := launcher.progress)
                }
                completed_count = len(futures) - len(pending)
                self.progress(
                    title,
                    completed_count,
                    len(futures),
                    format_eta(start_time, completed_count, len(pending), active_launches),
                )
                finished, pending = wait(pending, _PROGRESS_INTERVAL_SECONDS, FIRST_EXCEPTION)
                for future in finished:
                    future.result()
        finally:
            thread_pool.shutdown(wait=False, cancel_futures=True)
        return {name: future.result() for name, future in futures.items()}


def compute_program_key(bundle_digest: str, program_config: ProgramConfig) -> str:
    """Return a program's key in the store. It hashes values only, so renaming keeps the cache."""
    return hashlib.sha256(ascii((bundle_digest, *astuple(program_config))).encode()).hexdigest()


def _execute_plan(
    plan: LaunchPlan, stage: Stage, program: ProgramSource, launcher: CachedLauncher
) -> list[ProgramRun]:
    """Return the runs of `plan`, converting a build failure, global failure or fault to a run."""

    def make_failed_runs(reason: str, observation: Observation) -> list[ProgramRun]:
        _logger.info("%r: failing all cases: %s", launcher.program_name, reason)
        case_count = len(stage.cases)
        return [
            ProgramRun(
                program, lambda: enumerate([observation] * case_count), global_failure=reason
            )
        ]

    try:
        runs = plan(program, launcher)
        launcher.get_launch_ids([])  # detects a build failure even if there are no cases
    except BuildFailedError:
        runs = make_failed_runs(
            "it did not build", Observation(termination=TerminationReason.NOT_BUILT)
        )
    except GlobalFailure as failure:
        runs = make_failed_runs(failure.reason, failure.observation)
    except SandboxUnavailableError as error:
        raise SandboxUnavailableError(
            f"programs can't be sandboxed: {error}\n`tournament doctor` says more. To run them "
            "with all your own rights instead, on a machine that you can spare, add --no-sandbox."
        ) from error
    except (Fault, OSError) as error:
        runs = [ProgramRun(program, fault=str(error))]
    finally:
        launcher.close()
    if not (build := launcher.build):
        return runs
    built_paths = [file.path for file in build.files or ()]
    return [replace(run, build_log=build.log, built_paths=built_paths) for run in runs]
