"""Write cards of today's format with their scores: `python -m tests.cards.freeze FOLDER`.

Run it once for each new version of the format. Files that are frozen are never rewritten.
"""

import json
import pickle
import sys
from pathlib import Path

import numpy as np
import pandas as pd

from tests.cards import books
from tests.tables import quick

FROZEN = Path(__file__).with_name("frozen")


def districts():
    """A card with two bands of more levels than a cell holds, and a row of each level."""
    codes = np.arange(2400) % 400
    names = [f"district {code:03} of the northern and western coastal plain" for code in codes]
    X = pd.DataFrame({"district": names})
    y = np.random.default_rng(0).poisson(np.exp(2 * (codes % 2)))
    simple = quick("gamformer", "poisson", bands=False).fit(X, y).simplify(X, y, max_bands=2)
    return simple.rating_table(), X[:400]


def freeze(folder):
    folder.mkdir(parents=True)
    cases = {kind: (books.card(kind), books.edge_rows(kind)) for kind in ("tariff", "points")}
    expected = {}
    for name, (card, X) in (cases | {"districts": districts()}).items():
        card.to_csv(folder / f"{name}.csv")
        card.to_excel(folder / f"{name}.xlsx")
        (folder / f"{name}.pickle").write_bytes(pickle.dumps(card))
        X.to_parquet(folder / f"{name}-rows.parquet")
        table = card.table.assign(band=card.table["band"].str[:60])
        scores = books.quietly(card.score, X).tolist()
        expected[name] = {"scores": scores, "table": table.to_dict("list")}
    (folder / "expected.json").write_text(json.dumps(expected))


if __name__ == "__main__":
    freeze(Path(sys.argv[1]))
