"""Join different programs' failure groups that fail the same cases in the same way."""

import re
from collections import defaultdict
from collections.abc import Hashable, Iterator, Mapping
from dataclasses import dataclass, replace

from tournament.core.stderr.parser import parse_stderr
from tournament.core.verdict import Verdict
from tournament.grading.results import FailureGroup, ProgramResult

NamedGroup = tuple[str, FailureGroup]  # a program's name, and one of its groups

_MIN_SIMILARITY = 0.8  # Jaccard index of two groups' evidence; a second bug changes some outputs
_MIN_PROGRAMS_TO_MERGE = 3  # fewer may have the same two bugs by chance
_INDEXED_CASE_COUNT = 5  # a group is compared with the clusters that share one of its first cases


@dataclass(eq=False)
class _Cluster:
    first_evidence: set[tuple[int, Hashable]]
    shared_evidence: set[tuple[int, Hashable]]  # of all `members`; never empty
    members: list[NamedGroup]


def find_shared_bugs(program_results: Mapping[str, ProgramResult]) -> Iterator[list[NamedGroup]]:
    """Yield the groups of each bug, one per program, all starting with the same case.

    Causes that several programs have, always together, count as one bug.
    """
    bugs_by_names = defaultdict[frozenset[str], list[list[NamedGroup]]](list)
    for groups in _join_groups(program_results):
        if len(groups) >= _MIN_PROGRAMS_TO_MERGE and groups[0][1].is_cause:
            bugs_by_names[frozenset(name for name, _ in groups)].append(groups)
        else:
            yield groups
    for bugs in bugs_by_names.values():
        parts = list(map(dict, bugs))
        yield [(name, _merge_groups([part[name] for part in parts])) for name in parts[0]]


def _merge_groups(groups: list[FailureGroup]) -> FailureGroup:
    sentences = dict.fromkeys(
        s for group in groups for s in re.split(r"(?<=\.) (?=It )", group.text)
    )
    indexes = [index for group in groups for index in group.case_indexes]
    return replace(groups[0], text=" ".join(sentences), case_indexes=indexes)


def _join_groups(program_results: Mapping[str, ProgramResult]) -> Iterator[list[NamedGroup]]:
    groups_by_key = defaultdict[str, list[NamedGroup]](list)
    for name, program_result in program_results.items():
        for group in program_result.groups:
            groups_by_key[group.key].append((name, group))
    for groups in groups_by_key.values():
        groups.sort(key=lambda named_group: -len(named_group[1].case_indexes))
        for cluster in _cluster_groups(groups, program_results):
            shared_indexes = {index for index, _ in cluster.shared_evidence}
            example = next(i for i in cluster.members[0][1].case_indexes if i in shared_indexes)
            yield [(name, group.with_example(example)) for name, group in cluster.members]


def _cluster_groups(
    groups: list[NamedGroup], program_results: Mapping[str, ProgramResult]
) -> list[_Cluster]:
    """Partition `groups`, which have the same text, by their evidence."""
    clusters: list[_Cluster] = []
    clusters_by_failure = defaultdict[tuple[int, Hashable], list[_Cluster]](list)
    for name, group in groups:
        failures = [
            (index, None if group.is_explained else _get_signature(program_results[name], index))
            for index in group.case_indexes
        ]
        evidence = set(failures)
        indexed_failures = failures if group.is_explained else failures[:_INDEXED_CASE_COUNT]
        candidates = dict.fromkeys(
            c for f in indexed_failures for c in clusters_by_failure.get(f, ())
        )
        if cluster := next((c for c in candidates if _is_same_bug(c, group, evidence)), None):
            cluster.shared_evidence = cluster.shared_evidence & evidence
            cluster.members.append((name, group))
        else:
            clusters.append(_Cluster(evidence, evidence, [(name, group)]))
            for failure in indexed_failures:
                clusters_by_failure[failure].append(clusters[-1])
    return clusters


def _is_same_bug(
    cluster: _Cluster, group: FailureGroup, evidence: set[tuple[int, Hashable]]
) -> bool:
    """An explained group needs only one shared case, since its text was checked on each output."""
    if cluster.shared_evidence.isdisjoint(evidence):
        return False
    common_count = len(cluster.first_evidence & evidence)
    union_count = len(cluster.first_evidence) + len(evidence) - common_count
    return group.is_explained or common_count >= _MIN_SIMILARITY * union_count


def _get_signature(program_result: ProgramResult, index: int) -> Hashable:
    """Return a value that is equal for programs that fail the case `index` in the same way."""
    verdict, observation = int(program_result.verdicts[index]), program_result.observations[index]
    if verdict == Verdict.WRONG:
        return " ".join(observation.output.split()), observation.status
    return verdict, observation.describe(), parse_stderr(observation.stderr).crash.error
