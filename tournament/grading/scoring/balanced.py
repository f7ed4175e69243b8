"""The balanced score, from 0 to 100, which does not reward suite size."""

import numpy as np
from numpy.typing import NDArray
lazy import pandas as pd

from tournament.core.verdict import Verdict
from tournament.course.settings import ScoringSettings

MAX_SCORE = 100


def compute_balanced_scores(
    verdicts: pd.DataFrame, names: pd.Index, weights: NDArray[np.float64], scoring: ScoringSettings
) -> pd.DataFrame:
    """Return one row per name. Defence, attack and their weighted mean are percentages."""
    defence = _compute_defence(verdicts, weights).reindex(names, fill_value=0.0)
    is_target = _has_any_pass(verdicts) & (verdicts >= Verdict.WRONG).any(axis="columns")
    targets = int(is_target.sum()) - is_target.reindex(names, fill_value=False).astype("int64")
    caught = _count_caught_targets(verdicts[is_target]).reindex(names, fill_value=0).astype("int64")
    sizes = verdicts.columns.get_level_values("suite").value_counts().reindex(names, fill_value=0)
    is_full_length = sizes >= max(scoring.min_cases, 1)
    attack = (caught / targets).where(targets > 0, is_full_length.astype(float))
    weighted = defence * scoring.pass_weight + attack * scoring.break_weight
    mean = weighted / (scoring.pass_weight + scoring.break_weight or 1)
    return pd.DataFrame(
        {
            "defence": round_to_hundredths(defence * MAX_SCORE),
            "caught": caught,
            "targets": targets,
            "attack": round_to_hundredths(attack * MAX_SCORE),
            "balanced": round_to_hundredths(mean * MAX_SCORE),
        }
    )


def round_to_hundredths(values: pd.Series[float]) -> pd.Series[float]:
    """Round `values` half up to 2 decimals, even if floating-point error is just below a half."""
    return ((values * 100).round(6) + 0.5) // 1 / 100


def compute_failure_patterns(verdicts: pd.DataFrame) -> list[bytes]:
    """Return one key per case, which is equal for cases that the same programs fail."""
    packed = np.packbits(verdicts.to_numpy() >= Verdict.WRONG, axis=0)
    return [column.tobytes() for column in packed.T]


def _compute_defence(verdicts: pd.DataFrame, weights: NDArray[np.float64]) -> pd.Series[float]:
    """Return each program's fraction of cases passed, averaged over the other entrants' suites."""
    cases = pd.DataFrame(
        {
            "suite": verdicts.columns.get_level_values("suite"),
            "pattern": pd.Series(compute_failure_patterns(verdicts), dtype=object),
            "weight": weights,
        }
    )
    # A suite's cases that the same programs fail count as one, with the largest of their weights.
    cases = cases[cases["weight"] > 0]
    cases = cases.assign(alike=cases.groupby(["suite", "pattern"], sort=False).ngroup())
    cells, by_suite = verdicts.to_numpy(), {}
    for name, suite in cases.sort_values("alike").groupby("suite"):
        starts = np.flatnonzero(~suite["alike"].duplicated())
        max_weights = np.maximum.reduceat(suite["weight"].to_numpy(), starts)
        # A merged case is unjudged only if all its members are, and is then excluded.
        best_verdicts = np.minimum.reduceat(cells[:, suite.index], starts, axis=1)
        judged_weight = (best_verdicts != Verdict.UNJUDGED) @ max_weights
        by_suite[name] = (
            (best_verdicts == Verdict.PASS)
            @ max_weights
            / np.where(judged_weight, judged_weight, np.nan)
        )
    pass_fractions = pd.DataFrame(by_suite, index=verdicts.index, dtype=float)
    defence = pass_fractions.mask(_build_author_mask(pass_fractions)).mean(axis="columns")
    # A working program whose author submitted the only suite still gets full defence.
    return defence.fillna(_has_any_pass(verdicts).astype(float))


def _count_caught_targets(targets: pd.DataFrame) -> pd.Series[int]:
    """Return, per suite, how many `targets` other than its author's fail one of its cases."""
    catches = (targets >= Verdict.WRONG).T.groupby(level="suite").any().T
    return (catches & ~_build_author_mask(catches)).sum()


def _has_any_pass(verdicts: pd.DataFrame) -> pd.Series[bool]:
    return (verdicts == Verdict.PASS).any(axis="columns")


def _build_author_mask(by_suite: pd.DataFrame) -> NDArray[np.bool_]:
    """Return a mask that is true where a program's row meets its author's suite column."""
    rows = by_suite.index.get_indexer(by_suite.columns)
    mask: NDArray[np.bool_] = np.arange(len(by_suite))[:, np.newaxis] == rows
    return mask
