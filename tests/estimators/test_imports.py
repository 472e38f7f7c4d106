import subprocess
import sys

import pytest

from tests.tables import mixed_table, quick

pytestmark = pytest.mark.slow


def test_a_model_with_no_remainder_is_loaded_and_scored_without_torch(tmp_path):
    X, y = mixed_table()
    quick("gamformer").fit(X.drop(columns="colour").to_numpy(), y).save(tmp_path / "m.glass")
    program = """
import sys
from glassformer import *
Transformer.paper(), Training(), NAMformerClassifier()
print(load(sys.argv[1]).explain([[0, 1, 2]]).shape, "torch" in sys.modules)
"""
    command = [sys.executable, "-c", program, tmp_path / "m.glass"]
    assert subprocess.check_output(command, text=True).strip() == "(1, 4) False"
