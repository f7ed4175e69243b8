"""The engine's results for one program."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace

from tournament.core.case import Case
from tournament.core.observation import Observation
from tournament.course.programs import ProgramSource


@dataclass(frozen=True)
class ProgramRun:
    program: ProgramSource
    # Yields (case index, observation) pairs lazily, since a program's total output may not fit in
    # memory. An unjudged case is omitted, and a case that was launched several times appears once
    # for each launch.
    iter_observations: Callable[[], Iterable[tuple[int, Observation]]] = tuple
    build_log: str = ""
    built_paths: Sequence[str] = ()  # the paths of all files present after the build
    fault: str = ""  # the infrastructure error that prevented the run
    global_failure: str = ""  # why it fails every case without being launched on each
    usual_termination: Observation | None = (
        None  # an abnormal termination that all its streams have
    )
    is_order_dependent: bool = False
    is_nondeterministic: bool = (
        False  # identical launches gave different outputs, so each case ran three times
    )
    # For a case of an order-dependent program: all the cases of the launch that judged it.
    launched_with: Mapping[int, Sequence[Case]] = field(default_factory=dict)
    is_slow: bool = False  # a suite was split into chunks, or run with an extended timeout
    files_digest: str = ""  # equal for programs with identical submitted files


def merge_runs(parts: Sequence[tuple[Sequence[int], ProgramRun]]) -> ProgramRun:
    """Merge runs on subsets of the cases. Each part is (indexes in the full case list, run)."""
    runs = [run for _, run in parts]

    def iter_observations() -> Iterator[tuple[int, Observation]]:
        for indexes, run in parts:
            yield from (
                (indexes[index], observation) for index, observation in run.iter_observations()
            )

    return replace(
        runs[0],
        iter_observations=iter_observations,
        fault=next((run.fault for run in runs if run.fault), ""),
        global_failure=runs[0].global_failure if all(run.global_failure for run in runs) else "",
        is_order_dependent=any(run.is_order_dependent for run in runs),
        is_nondeterministic=any(run.is_nondeterministic for run in runs),
        is_slow=any(run.is_slow for run in runs),
        launched_with={
            indexes[index]: cases
            for indexes, run in parts
            for index, cases in run.launched_with.items()
        },
    )
