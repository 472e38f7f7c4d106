"""A term's values for a plot: as contrasts against a reference, and perhaps as ratios."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy import sparse

from glassformer.analysis import labels
from glassformer.analysis.effects import check_scale
from glassformer.analysis.read_outs import (
    read_out_at,
    reference_points,
    relative_to,
    warn_if_beyond,
)
from glassformer.model.model import AdditiveModel

_LARGEST_LOG_DRAWN = 100


@dataclass(frozen=True, eq=False)
class View:
    """The arrays have the shape of the term's values, and are on the link scale."""

    values: np.ndarray
    limits: np.ndarray | None = None
    """The band's lower and upper values."""
    is_ratio: bool = False
    reference: str | None = None

    @classmethod
    def of(
        cls,
        model: AdditiveModel,
        position: int,
        swapped: bool = False,
        scale: str = "link",
        reference: Any = None,
    ) -> "View":
        check_scale(model, scale)
        term, words = model.terms[position], None
        read_out = sparse.eye_array(term.profile.rows.size, format="csr")
        if reference is not None:
            points = reference_points(term, reference, swapped)
            warn_if_beyond(model, term, points)
            read_out = relative_to(read_out, read_out_at(term, points))
            words = " & ".join(map(labels.setting_label, term.features, np.concatenate(points)))
        shape, limits = term.values.shape, np.array(term.limits(read_out))
        return cls(
            (read_out @ term.table.flat).reshape(shape),
            None if np.isnan(limits).all() else limits.reshape(2, *shape),
            scale == "ratio",
            words,
        )

    def shown(self, values: Any) -> np.ndarray:
        """Effects on the scale that was asked for."""
        if not self.is_ratio:
            return np.asarray(values)
        return np.exp(np.clip(values, -_LARGEST_LOG_DRAWN, _LARGEST_LOG_DRAWN))

    def title(self, model: AdditiveModel) -> str:
        return labels.effect_label(model, is_ratio=self.is_ratio) + self.against

    @property
    def against(self) -> str:
        return "" if self.reference is None else f", against {self.reference}"
