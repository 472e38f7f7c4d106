"""Pretraining under torchrun. Each of its two processes runs this file as a script."""

import os
import socket
import subprocess
import sys
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
import torch
from numpy.testing import assert_allclose, assert_array_equal

from glassformer.cli import main
from glassformer.common.errors import InputError
from glassformer.methods.gamformer.checkpoint import build_backbone, load_checkpoint, weights_of
from glassformer.methods.gamformer.presets import PRESETS
from glassformer.methods.gamformer.pretraining import CHECKPOINT_NAME, Run
from glassformer.methods.gamformer.priors.tasks import Prior
from glassformer.methods.gamformer.workers import joined_workers

pytestmark = pytest.mark.slow

# Batches of 1, 1, 2 and 4 tasks: at first, one process has none.
PRESET = replace(
    PRESETS["cpu"],
    prior=Prior(max_rows=150, max_features=4, query_rows=150),
    epochs=8,
    tasks_per_epoch=2,
    batch_size=1,
    doubling_epochs=(1, 2),
)
CPU = torch.device("cpu")


def flat(backbone):
    return np.concatenate([weights.ravel() for weights in weights_of(backbone).values()])


def play_a_part():
    with joined_workers("cpu") as workers:
        own = Path(f"own-{workers.rank}")
        whole = Run(PRESET, own, 3, CPU)
        whole.train(4)
        np.save(f"whole-{workers.rank}", flat(whole.backbone))
        np.save(f"gradient-{workers.rank}", gradient_of(whole))
        Run(PRESET, Path("shared"), 3, CPU).train(3)
        torch.distributed.barrier()
        resumed = Run(PRESET, Path("shared"), 3, CPU)
        resumed.train(1)
        np.save(f"resumed-{workers.rank}", flat(resumed.backbone))
        with pytest.raises(InputError, match="Share one folder"):
            Run(PRESET, own, 3, CPU)
        assert main(["pretrain", "--out", "command", "--max-steps", "1"]) == 0


def gradient_of(run):
    return np.concatenate([p.grad.numpy().ravel() for p in run.backbone.parameters()])


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("workers")
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    flags = ["--nproc-per-node=2", "--master-addr=127.0.0.1", f"--master-port={port}"]
    loopback = {"GLOO_SOCKET_IFNAME": "lo0" if sys.platform == "darwin" else "lo"}
    done = subprocess.run(
        [sys.executable, "-m", "torch.distributed.run", *flags, __file__],
        cwd=folder,
        env=os.environ | loopback,
        capture_output=True,
        text=True,
        timeout=500,
    )
    assert done.returncode == 0, done.stderr
    (folder / "said").write_text(done.stdout)
    return folder


def test_both_processes_end_with_the_same_weights(folder):
    first, second = (np.load(folder / f"whole-{rank}.npy") for rank in (0, 1))
    assert_array_equal(first, second)
    assert (first != flat(build_backbone(PRESET.architecture, 3))).mean() > 0.5


def test_two_processes_take_the_steps_of_one_process(folder, tmp_path):
    alone = Run(PRESET, tmp_path, 3, CPU)
    alone.train(4)
    shared, expected = np.load(folder / "gradient-1.npy"), gradient_of(alone)
    assert np.linalg.norm(shared - expected) < 0.02 * np.linalg.norm(expected)
    assert_allclose(Run(PRESET, folder / "own-0", 3, CPU).loss, alone.loss, rtol=1e-3)


def test_a_resumed_run_of_two_equals_an_unbroken_one(folder):
    for rank in (0, 1):
        assert_array_equal(np.load(folder / f"resumed-{rank}.npy"), np.load(folder / "whole-0.npy"))


def test_only_the_first_process_writes_and_speaks(folder):
    saved = load_checkpoint(folder / "own-0" / CHECKPOINT_NAME, CPU)
    assert_array_equal(flat(saved), np.load(folder / "whole-1.npy"))
    assert not (folder / "own-1").exists()
    assert (folder / "said").read_text().count("Paused after 4 of") == 1


if __name__ == "__main__":
    play_a_part()
