import subprocess
import sys

import pytest

from glassformer import GAMformerRegressor
from tests.tables import mixed_table


def pretrain(folder, *flags):
    command = [sys.executable, "-m", "glassformer", "pretrain", "--out", str(folder), *flags]
    return subprocess.run(command, capture_output=True, text=True, check=False)


@pytest.mark.slow
def test_pretraining_pauses_resumes_and_leaves_a_usable_checkpoint(tmp_path):
    first, second = (pretrain(tmp_path, "--max-steps", "1") for _ in range(2))
    assert "Paused after 4 of" in first.stdout and "Pretraining" in first.stderr
    assert "Resuming after 4 tasks" in second.stdout and "Paused after 8 of" in second.stdout
    X, y = mixed_table()
    model = GAMformerRegressor(checkpoint=tmp_path / "checkpoint.safetensors").fit(X, y)
    assert model.score(X, y) > 0.7
