"""A list of cases prepared for a delivery strategy: inputs are deduplicated and indexed."""

import hashlib
from collections.abc import Sequence

from tournament.core.case import Case, Input
from tournament.core.kind import Kind
from tournament.engine.messages import Workload
from tournament.engine.probes import select_probes
from tournament.process.execution_config import ExecutionConfig


class Stage:
    def __init__(
        self,
        cases: Sequence[Case],
        kind: Kind | None,
        execution_config: ExecutionConfig,
        case_inputs: Sequence[Input],
        extra_inputs: Sequence[Input] = (),
    ) -> None:
        """`case_inputs` has one input per case. `kind` is None for a validator or checker."""
        self.cases = cases
        self.kind = kind
        indexes_by_input: dict[Input, int] = {}
        self.input_indexes, self.extra_input_indexes = (
            [indexes_by_input.setdefault(item, len(indexes_by_input)) for item in inputs]
            for inputs in (case_inputs, extra_inputs)
        )
        visible_indexes = {
            index for index, case in zip(self.input_indexes, cases, strict=True) if not case.hidden
        }
        hidden_indexes = frozenset(self.input_indexes) - visible_indexes
        self.workload = Workload(execution_config, tuple(indexes_by_input), hidden_indexes)
        self.digests = [
            hashlib.sha256(ascii(case_input).encode()).digest()[:16]
            for case_input in indexes_by_input
        ]
        # If several cases have the same input, the last one represents it.
        self.cases_by_input_index = dict(zip(self.input_indexes, cases, strict=True))
        by_author: dict[str, list[int]] = {}
        for input_index, case in self.cases_by_input_index.items():
            by_author.setdefault(case.suite, []).append(input_index)
        self.probes = select_probes(
            by_author.values(), lambda input_index: self.workload.inputs[input_index].size
        )
