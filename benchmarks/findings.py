"""How often a page raises a concern, and what leads it: python -m benchmarks.findings [--runs 40]

Each run fits a new model to new rows, and writes pages on test rows that are sound, or that have
one planted fault. The pictures are not drawn.
"""

import argparse
import contextlib
import io
import re
import tempfile
import warnings
from collections.abc import Iterator
from pathlib import Path
from unittest import mock

import numpy as np
import pandas as pd

import glassformer as gf
from benchmarks.common import show
from glassformer.cli import main as run_command
from glassformer.report import card, pictures

FAMILIES = "binary", "poisson", "gaussian", "multiclass"
LEADS = {
    "level": "The actual total|too low",
    "slope": "too extreme|total of class",
    "drift": "x1 has drifted",
    "accuracy": "lost accuracy",
}
"""Each fault, with a pattern for the words that must be in the leading concern."""
SIZES = (1500, 1500), (6000, 2000), (3000, 9000)


def simulated(rng: np.random.Generator, n_rows: int, family: str, fault: str = "") -> pd.DataFrame:
    x = rng.normal(size=(5, n_rows))
    x[1] += 0.8 * (fault == "drift")
    level = rng.integers(0, 4, n_rows)
    # With a loss of accuracy, the leading column has lost its tie to the outcome.
    first = rng.permutation(x[0]) if fault == "accuracy" else x[0]
    score = 0.9 * first + 0.3 * np.tanh(x[1]) + 0.4 * np.sin(2 * x[2]) + 0.2 * level - 0.3
    score = score * (0.6 if fault == "slope" else 1) + 0.7 * (fault == "level")
    if family == "poisson":  # so that only the planted fault moves the total
        score = 0.6 * score + 0.125 * (fault == "slope") - 0.5
    noise = rng.gumbel(size=(3, n_rows))
    y = {
        "binary": (score - 1 + noise[0] > noise[1]).astype(int),
        "poisson": rng.poisson(np.exp(score)),
        "gaussian": score + noise[0] - noise[1],
        "multiclass": (np.outer([-1, 0, 1], score) + noise).argmax(axis=0),
    }[family]
    frame = pd.DataFrame(x.T).add_prefix("x").assign(kind=np.array(list("abcd"))[level])
    return frame.assign(y=y, quarter=np.arange(n_rows) % 4)


def leading_concern(path: Path) -> str:
    found = re.search(r'<li class="concern">(.*?)</li>', path.read_text(encoding="utf-8"))
    return found[1] if found else ""


def one_run(family: str, seed: int, folder: Path, faults: tuple = ("", *LEADS)) -> Iterator[dict]:
    rng, (n_train, n_test) = np.random.default_rng(seed), SIZES[seed % len(SIZES)]
    rows, page = simulated(rng, n_train, family), folder / "page.html"
    X, y = rows.drop(columns=["y", "quarter"]), rows["y"]
    has_classes = family in ("binary", "multiclass")
    model = gf.GAMformerClassifier() if has_classes else gf.GAMformerRegressor(family=family)
    model.set_params(random_state=0).fit(X, y).save(folder / "m.glass")
    files = [str(folder / name) for name in ("m.glass", "new.parquet")]
    for fault in faults:
        (new := simulated(rng, n_test, family, fault)).to_parquet(files[1])
        model.report(page, new[list(X)], new["y"])
        yield {"page": "report", "fault": fault, "lead": leading_concern(page)}
        run_command(["monitor", *files, "--by", "quarter", "--report", str(page)])
        yield {"page": "monitoring", "fault": fault, "lead": leading_concern(page)}
    if family in ("binary", "poisson"):
        simple, new = model.simplify(X, y), simulated(rng, n_test, family)
        made = simple.scorecard(toward=0) if has_classes else simple.rating_table()
        made.report(page, new[list(X)], new["y"])
        yield {"page": "card", "fault": "", "lead": leading_concern(page)}


@contextlib.contextmanager
def quickly() -> Iterator[Path]:
    """A folder, with nothing drawn or printed."""
    blank = pictures.Picture("", 1, 1)
    with (
        tempfile.TemporaryDirectory() as name,
        mock.patch.object(pictures, "picture", lambda _: blank),
        mock.patch.object(card, "picture", lambda _: blank),
        warnings.catch_warnings(action="ignore"),
        contextlib.redirect_stdout(io.StringIO()),
        contextlib.redirect_stderr(io.StringIO()),
    ):
        yield Path(name)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--runs", type=int, default=40, help="For each family.")
    parser.add_argument("--planted", type=int, default=6, help="How many of them plant faults too.")
    parser.add_argument("--first-seed", type=int, default=100)
    parser.add_argument("--out", type=Path, help="A CSV file for every page's leading concern.")
    options = parser.parse_args()
    with quickly() as folder:
        found = pd.DataFrame(
            {"family": family, "seed": seed, **line}
            for family in FAMILIES
            for k, seed in enumerate(range(options.first_seed, options.first_seed + options.runs))
            for line in one_run(
                family, seed, folder, ("", *LEADS)[: 5 if k < options.planted else 1]
            )
        )
    if options.out:
        found.to_csv(options.out, index=False)
    found["share"] = [
        bool(x) and bool(re.search(LEADS.get(y, ""), x))
        for x, y in zip(found["lead"], found["fault"], strict=True)
    ]
    table = found.replace({"fault": {"": "(sound)"}})
    table = table.pivot_table("share", ["fault", "page"], "family", margins=True)
    show("Sound pages with a concern, and planted faults that lead", table.iloc[:-1])


if __name__ == "__main__":
    main()
