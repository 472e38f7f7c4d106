"""What 20 trials of `tune` gain in test loss: python -m benchmarks.tuning FOLDER

The folder keeps a study and a result for each set, so a rerun goes on where this one stopped.
"""

import argparse
import json
from pathlib import Path

import pandas as pd

import glassformer as gf
from benchmarks.common import estimator_for, show
from benchmarks.datasets import load_dataset

SETS = ("abalone", "cmc", "heart_disease", "steel_plates_fault", "titanic")
TRIALS = 20


def losses(name: str, folder: Path) -> dict[str, float]:
    path = folder / f"{name}.json"
    if not path.exists():
        data = load_dataset(name)
        model, rows = estimator_for(data, "NAMformer"), (data.X_train, data.y_train)
        tuned = gf.tune(model, *rows, trials=TRIALS, study=folder / f"{name}.study")
        fits = {"default": model.fit(*rows), "tuned": tuned}
        path.write_text(json.dumps({kind: data.score(fit)["loss"] for kind, fit in fits.items()}))
    return json.loads(path.read_text())


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--sets", nargs="+", default=SETS)
    arguments = parser.parse_args()
    arguments.folder.mkdir(parents=True, exist_ok=True)
    table = pd.DataFrame({name: losses(name, arguments.folder) for name in arguments.sets}).T
    table["gain"] = 1 - table["tuned"] / table["default"]
    show(f"Test loss; the mean gain is {table['gain'].mean():.1%}", table)


if __name__ == "__main__":
    main()
