"""The stages from scores to the output columns."""

from collections.abc import Sequence
from typing import Any

from glassformer.export.outputs import SMALLEST_LOG
from glassformer.export.sql.dialect import Dialect, Stage, case
from glassformer.export.sql.scoring import LARGEST_FLOAT, total
from glassformer.families.regression import LARGEST_LOG_MEAN
from glassformer.model.model import AdditiveModel


def link_stages(model: AdditiveModel, sql: Dialect, prefix: str) -> list[Stage]:
    """The last has the mean, or the most probable class's position and each probability."""
    if model.classes is None:
        return [Stage(f"{prefix}outputs", {"mean": _mean(model)})]
    kept = scores = [f"score_{k}" for k in range(model.family.n_scores)]
    if model.family.n_scores == 1:
        scores = ["-score_0 / 2", "score_0 / 2"]
    odds = {f"odds_{k}": _exp(f"{score} - highest") for k, score in enumerate(scores)}
    best = case((f"{name} = 1", str(k)) for k, name in enumerate(odds))
    shares = {f"share_{k}": f"{name} / all_odds" for k, name in enumerate(odds)}
    return [
        Stage(f"{prefix}highest", {"highest": sql.greatest(scores)}, kept),
        Stage(f"{prefix}odds", odds),
        Stage(f"{prefix}totals", {"all_odds": total(list(odds))}, list(odds)),
        Stage(f"{prefix}outputs", {"best": best} | shares),
    ]


def output_values(model: AdditiveModel, sql: Dialect, results: Sequence[str]) -> list[str]:
    """From the columns of the last stage."""
    if model.classes is None:
        return list(results)
    best, *shares = results
    labels = (f"WHEN {k} THEN {_label(sql, x)}" for k, x in enumerate(model.classes.tolist()))
    return [f"CASE {best} {' '.join(labels)} END", *shares]


def _mean(model: AdditiveModel) -> str:
    mean = "score_0"
    if model.family.link == "log":
        capped = (f"score_0 > {LARGEST_LOG_MEAN}", f"exp({LARGEST_LOG_MEAN}e0)")
        mean = _exp("score_0", capped)
    if model.schema.roles.exposure is None:
        return mean
    return case([(f"exposure BETWEEN 0 AND {LARGEST_FLOAT}", f"exposure * {mean}")])


def _exp(value: str, *branches: tuple[str, str]) -> str:
    return case([(f"{value} < {SMALLEST_LOG}", "0e0"), *branches], f"exp({value})")


def _label(sql: Dialect, label: Any) -> str:
    if isinstance(label, bool):
        return sql.truth(label)
    if isinstance(label, float):
        return f"CAST({sql.number(label)} AS double precision)"
    return str(label) if isinstance(label, int) else sql.text(label)
