"""Scoring a small file must not wait for libraries that it does not use."""

import subprocess
import sys

SLOW_TO_IMPORT = {"torch", "sklearn", "matplotlib", "narwhals", "rich", "openpyxl", "pyreadstat"}
SLOW_TO_IMPORT |= {f"scipy.{x}" for x in ("stats", "special", "optimize", "sparse", "linalg")}
PROGRAM = """
import sys
from glassformer.cli import main
assert main() == 0
print(*sys.modules)
"""


def test_predict_imports_little(fit, homes):
    fit(homes, "--target city")
    command = [sys.executable, "-c", PROGRAM, "predict", "m.glass", "homes.csv", "--out", "p.csv"]
    said = subprocess.check_output(command, text=True)
    assert "Wrote 120 rows" in said
    assert not SLOW_TO_IMPORT & set(said.split())
