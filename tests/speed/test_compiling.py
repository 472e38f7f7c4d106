import os
import subprocess
import sys

import pytest

FIT = """
import sys, numpy as np, glassformer as gf
X = np.random.default_rng(0).normal(size=(200, 2))
gf.GAMformerRegressor(pairs=0).fit(X, X[:, 0] + np.sin(9 * X[:, 1])).save(sys.argv[1])
assert "numba" in sys.modules
"""
SCORE = """
import sys, numpy as np, glassformer as gf
gf.load(sys.argv[1]).predict(np.zeros((60_000, 2)))
assert "numba" not in sys.modules
"""


@pytest.mark.slow
def test_a_fit_needs_no_cache_and_scoring_no_compiler(tmp_path):
    # This locator serves only zipped packages, so Numba finds no place for a cache.
    environment = os.environ | {"NUMBA_CACHE_LOCATOR_CLASSES": "ZipCacheLocator"}
    for program in (FIT, SCORE):
        command = [sys.executable, "-c", program, tmp_path / "model.glass"]
        subprocess.run(command, env=environment, check=True)
