"""Decide which of a case's files replace a submitted data file of the same name."""

from collections.abc import Container, Iterable, Sequence
from dataclasses import replace

from tournament.core.case import Case
from tournament.core.errors import Fault
from tournament.course.programs import ProgramSource
from tournament.engine.engine import Engine
from tournament.grading.judging.file_conflicts import ProgramFileIndex


def mark_input_files(
    engine: Engine,
    reference: ProgramSource | None,
    cases: Sequence[Case],
    programs: Iterable[ProgramSource],
) -> list[Case]:
    """Return `cases` with `input.replaced_files` set to the files that `reference` reads.

    Any other file could serve only to break a program that needs its own. Only names that collide
    with a submitted file are tested. If `reference` is None, the authors are trusted.
    """
    cases = list(cases)
    supplied_names = {name for case in cases for name, _ in case.input.files}
    file_indexes = map(ProgramFileIndex, programs) if supplied_names else ()
    colliding_names = {name for index in file_indexes for name in supplied_names if name in index}
    collisions = [
        (case_index, name)
        for case_index, case in enumerate(cases)
        for name, _ in case.input.files
        if case.counts and name in colliding_names
    ]
    if reference and collisions:
        variants = [
            _remove_files(cases[case_index], removed_names)
            for case_index, name in collisions
            for removed_names in ((), (name,))
        ]
        run = engine.run_per_case("Asking the reference", reference, variants)
        if run.fault:
            raise Fault(f"the reference could not be run: {run.fault}")
        observations = [
            observed._replace(stderr="")
            for _, observed in sorted(dict(run.iter_observations()).items())
        ]
        triples = zip(collisions, observations[::2], observations[1::2], strict=True)
        collisions = [
            pair for pair, with_file, without_file in triples if with_file != without_file
        ]
    for case_index, name in collisions:
        case = cases[case_index]
        case_input = replace(case.input, replaced_files=(*case.input.replaced_files, name))
        cases[case_index] = replace(case, input=case_input)
    return cases


def _remove_files(case: Case, names: Container[str]) -> Case:
    files = tuple(file for file in case.input.files if file[0] not in names)
    return replace(case, input=replace(case.input, files=files))
