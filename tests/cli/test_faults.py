"""A kill, a full disk or an interruption during a write leaves the earlier output whole."""

import json
import os
import signal
import subprocess
import sys
from pathlib import Path

import pytest

from tests.tables import mixed_table

pytestmark = [
    pytest.mark.skipif(sys.platform != "linux", reason="needs fork and file size limits"),
    pytest.mark.slow,
]

FIT = "fit data.csv --target y --method gamformer --no-verbose --out"
TUNE = "tune data.csv --target y --config quick.toml --no-verbose"
# Each command, by the file whose writing is stopped.
WRITERS = {
    "fitted.glass": f"{FIT} fitted.glass",
    "p.csv": "predict m.glass data.csv --out p.csv --explain",
    "p.csv.gz": "predict m.glass data.csv --out p.csv.gz --explain",
    "p.parquet": "predict m.glass data.csv --out p.parquet --explain",
    "tuned.glass": f"{TUNE} --trials 1 --study done.json --out tuned.glass",
    "m.sql": "export m.glass --out m.sql",
    "m.xlsx": "export m.glass --out m.xlsx",
    "m.onnx": "export m.glass --out m.onnx",
    "r.html": "report m.glass --out r.html",
    "run/state.safetensors": "pretrain --out run --max-steps 1",
}


class Commands:
    def __init__(self, folder, server):
        self.folder, self.server = folder, server

    def run(self, command, fault=None, size=None):
        print(json.dumps([command, fault, size]), file=self.server.stdin, flush=True)
        answer = self.server.stdout.readline()
        assert answer, f"the process ended with status {self.server.wait()}: see its standard error"
        status, said = json.loads(answer)
        assert fault or status == 0, said
        return status, said

    def files(self):
        paths = (path for path in self.folder.rglob("*") if path.is_file())
        return {str(path.relative_to(self.folder)): path.read_bytes() for path in paths}

    def stop_midway(self, name, fault):
        """The status, the messages and any new files. No earlier file may have changed."""
        if not (self.folder / name).exists():
            self.run(WRITERS[name])
        before = self.files()
        status, said = self.run(WRITERS[name], fault, len(before[name]) // 2)
        after = self.files()
        assert [name for name in before if after.get(name) != before[name]] == []
        return status, said, {name: after[name] for name in after.keys() - before.keys()}


@pytest.fixture(scope="module")
def commands(tmp_path_factory):
    folder = tmp_path_factory.mktemp("faults")
    X, y = mixed_table(100)
    X.assign(y=y).to_csv(folder / "data.csv", index=False)
    (folder / "quick.toml").write_text("n_bags = 1\n[training]\nmax_epochs = 1\n")
    with subprocess.Popen(
        [sys.executable, "-B", Path(__file__).with_name("faulty.py")],
        cwd=folder,
        env=os.environ | {"OMP_NUM_THREADS": "1"},  # threads do not survive a fork
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        text=True,
    ) as server:
        commands = Commands(folder, server)
        commands.run(f"{FIT} m.glass")
        yield commands


def only_error(said):
    assert "Traceback" not in said and "Exception ignored" not in said
    (message,) = [line for line in said.splitlines() if line.startswith("Error: ")]
    return message


@pytest.mark.parametrize("name", WRITERS)
def test_a_kill_leaves_only_a_hidden_part(commands, name):
    status, _, new = commands.stop_midway(name, "kill")
    ((part, content),) = new.items()
    assert status == -signal.SIGXFSZ
    assert Path(part).name.startswith(".partial-")
    assert len(content) == (commands.folder / name).stat().st_size // 2


@pytest.mark.parametrize("name", WRITERS)
def test_a_full_disk_gives_one_message_that_names_the_output(commands, name):
    status, said, new = commands.stop_midway(name, "full disk")
    assert (status, new) == (1, {})
    assert only_error(said) == f"Error: File too large: {name}"


@pytest.mark.parametrize("name", WRITERS)
@pytest.mark.parametrize("fault", ["Ctrl-C", "closed terminal"])
def test_an_interruption_gives_one_message_and_leaves_no_part(commands, name, fault):
    status, said, new = commands.stop_midway(name, fault)
    assert (status, new, only_error(said)) == (130, {}, "Error: Interrupted.")


def test_killed_pretraining_resumes_from_its_last_save(commands):
    commands.stop_midway("run/state.safetensors", "kill")
    assert "Resuming after 4 tasks" in commands.run(WRITERS["run/state.safetensors"])[1]


def test_killed_tuning_resumes_from_its_study(commands):
    command, study = f"{TUNE} --study s.json --out s.glass --trials", commands.folder / "s.json"
    commands.run(f"{command} 1")
    before = study.read_bytes()
    assert commands.run(f"{command} 2", "kill", len(before) // 2)[0] == -signal.SIGXFSZ
    assert study.read_bytes() == before
    commands.run(f"{command} 2")
    first, _ = json.loads(study.read_bytes())["trials"]
    assert [first] == json.loads(before)["trials"]


def test_a_full_standard_output_gives_one_message(commands):
    command = [sys.executable, "-m", "glassformer", "predict", "m.glass", "data.csv"]
    with Path("/dev/full").open("w") as full:
        done = subprocess.run(
            command, cwd=commands.folder, stdout=full, stderr=subprocess.PIPE, text=True
        )
    assert (done.returncode, done.stderr) == (1, "Error: No space left on device\n")
