"""Which pairs are minor, so that displays can lead with the rest."""

from typing import Any

import pandas as pd

from glassformer.common.messages import counted, number
from glassformer.data.frames.names import Name
from glassformer.model.model import AdditiveModel

_ALWAYS_SHOWN, _MOST_SHOWN = 5, 12
_NOTABLE = 0.05  # of the leading term's importance: less is hard to see on a shared scale


def ranked_pairs(model: AdditiveModel) -> list[int]:
    """Positions, from the most important down. A surface counts as a feature."""
    pairs = [k for k, term in enumerate(model.terms) if term.is_pair and not term.is_surface]
    return sorted(pairs, key=lambda k: -model.profiles[k].importance)


def minor_pairs(model: AdditiveModel) -> list[int]:
    """Never one that was edited or that holds a fixed feature: a reader looks for those."""
    ranked, edited = ranked_pairs(model), {edit.position for edit in model.edits}
    least = _NOTABLE * max((profile.importance for profile in model.profiles), default=0.0)
    minor = [
        k
        for rank, k in enumerate(ranked[_ALWAYS_SHOWN:], _ALWAYS_SHOWN)
        if (rank >= _MOST_SHOWN or model.profiles[k].importance < least)
        and k not in edited
        and all(feature.role != "fixed" for feature in model.terms[k].features)
    ]
    return minor if len(minor) > 1 else []  # a line about one would take as much room


def folded_words(model: AdditiveModel) -> str:
    minor = minor_pairs(model)
    largest = number(model.profiles[minor[0]].importance, 3)
    return f"{counted(len(minor), 'minor pair')}, each with an importance of at most {largest}"


class FoldedFrame(pd.DataFrame):
    """A frame that holds every row, and leaves some out when it is displayed.

    Whatever is made from it, a copy or a pickle included, is a plain frame.
    """

    _metadata = ["_folded", "_footer"]  # noqa: RUF012
    _folded: list[Name]
    _footer: str

    @classmethod
    def of(cls, frame: pd.DataFrame, folded: list[Name], footer: str) -> "FoldedFrame":
        made = cls(frame)
        made._folded, made._footer = folded, footer
        return made

    def __repr__(self) -> str:
        return f"{self._shown!r}\n{self._footer}"

    def _repr_html_(self) -> str | None:
        table = self._shown._repr_html_()
        return table and f"{table}<p>{self._footer}</p>"

    def __reduce_ex__(self, protocol: Any) -> Any:
        return pd.DataFrame, (self.copy(),)

    @property
    def _shown(self) -> pd.DataFrame:
        return self[~self.index.isin(self._folded)]
