"""A card's `history`, and its export to ONNX."""

import os

import pandas as pd

from glassformer.cards.scorer import Scorer
from glassformer.model.history import history_frame


class CardHistory:
    _scorer: Scorer

    @property
    def history(self) -> pd.DataFrame:
        """A row for each step that made this card: its model's, its making, and each change since.

        A change by hand has its `term` and `band`, and its `old` and `new` figure. The columns are
        those of a model's `history`. It is saved in the card's file, in every format.

        Examples
        --------
        >>> frequency.simplify(X, claims).rating_table().to_csv("tariff.csv")
        >>> gf.Card.read("tariff.csv").history["action"].tolist()
        ['fit', 'simplify', 'rating_table']
        """
        return history_frame(self._scorer.printed.history)

    def to_onnx(self, path: str | os.PathLike[str]) -> None:
        """Write the card as an ONNX graph, from raw columns to `prediction` or `points`.

        Parameters
        ----------
        path : path
            An earlier file there is replaced whole, or not at all.

        Examples
        --------
        >>> import onnx
        >>> classifier.simplify(X, labels).scorecard("good").to_onnx("card.onnx")
        >>> [output.name for output in onnx.load("card.onnx").graph.output]
        ['points']
        """
        from glassformer.export.onnx import write_card_onnx

        write_card_onnx(self._scorer, path)
