"""What the system does to a command: too little memory, a closed terminal, and Windows' ways."""

import errno
import io
import os
import signal
import subprocess
import sys
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq
import pytest
import torch
from joblib.externals.loky.process_executor import TerminatedWorkerError

import glassformer as gf
from glassformer.cli import main
from glassformer.cli.console import as_typed
from glassformer.files import opening
from glassformer.model_file import remainder
from glassformer.storage.atomic import replacing
from tests.frozen.cases import FROZEN

MODEL, NETWORK = (
    FROZEN / "2" / f"{method}-gaussian.glass" for method in ("gamformer", "namformer")
)
ROWS = FROZEN / "1" / "rows.csv"


def failing(error):
    def fail(*_, **__):
        raise error

    return fail


# The first two ask for more than any address space holds, so the errors are the libraries' own.
EXHAUSTING = {
    "torch": lambda *_, **__: torch.empty(2**60, dtype=torch.uint8),
    "Arrow": lambda *_, **__: pa.allocate_buffer(2**60),
    "a GPU": failing(torch.OutOfMemoryError("CUDA out of memory. Tried to allocate 2.00 GiB.")),
    "Parquet": failing(OSError("Couldn't deserialize thrift: std::bad_alloc")),
}


@pytest.mark.parametrize("library", ["torch", "a GPU"])
def test_a_model_too_large_for_memory_is_not_called_damaged(library, refuse, monkeypatch):
    monkeypatch.setattr(remainder, "Network", EXHAUSTING[library])
    with pytest.raises(MemoryError, match="not enough memory to open the model"):
        gf.load(NETWORK)
    assert "not enough memory" in refuse("predict", [NETWORK, ROWS])


@pytest.mark.parametrize("library", ["Arrow", "Parquet"])
def test_a_file_too_large_for_memory_is_not_called_damaged(library, refuse, homes, monkeypatch):
    homes.to_parquet("homes.parquet")
    monkeypatch.setattr(pq.ParquetFile, "read", EXHAUSTING[library])
    assert "not enough memory" in refuse("fit homes.parquet --target price --out m.glass")


def test_a_lack_of_memory_in_a_workbook(homes, tmp_path, monkeypatch):
    homes.to_excel(tmp_path / "homes.xlsx")
    monkeypatch.setattr("glassformer.files.workbook._choose_sheet", failing(MemoryError()))
    with pytest.raises(MemoryError):
        opening.read_frame(tmp_path / "homes.xlsx")


@pytest.mark.parametrize(
    "exhaust", [EXHAUSTING["torch"], failing(TerminatedWorkerError("SIGKILL(-9)"))]
)
def test_a_lack_of_memory_in_a_fit_gives_one_message(exhaust, refuse, homes, monkeypatch):
    monkeypatch.setattr(gf.GAMformerRegressor, "fit", exhaust)
    assert "memory" in refuse("fit homes.csv --target price --method gamformer --out m.glass")


@pytest.mark.parametrize(
    "damage",
    [lambda x: x[:5], lambda x: x[:200], lambda x: x[:-4], lambda x: x[:-4] + b"\1\2\3\4"],
    ids=["no header", "half a header", "cut short", "changed"],
)
def test_a_damaged_checkpoint_is_refused_by_name(damage, refuse, homes):
    Path("c").write_bytes(damage((FROZEN / "1" / "bins.safetensors").read_bytes()))
    said = refuse("fit homes.csv --target price --checkpoint c --out m.glass")
    assert "checkpoint c is damaged" in said or "c is not a glassformer checkpoint" in said


def test_another_runtime_error_keeps_its_traceback(attempt, monkeypatch):
    monkeypatch.setattr(opening, "read_delimited", failing(RuntimeError("a bug")))
    with pytest.raises(RuntimeError, match="a bug"):
        attempt("predict", [MODEL, ROWS])


def test_a_report_that_fails_says_that_the_model_was_saved(refuse, homes, monkeypatch):
    command = "fit homes.csv --target price --method gamformer --out m.glass --report"
    assert "does not exist" in refuse(f"{command} absent/r.html")
    assert not Path("m.glass").exists()
    full = OSError(errno.ENOSPC, "No space left on device", "r.html")
    monkeypatch.setattr(gf.GAMformerRegressor, "report", failing(full))
    said = refuse(f"{command} r.html")
    assert said == "Error: No space left on device: r.html. The model was saved to m.glass."
    assert gf.load("m.glass").target_name_ == "price"


@pytest.mark.slow
@pytest.mark.skipif(sys.platform == "win32", reason="needs SIGHUP")
@pytest.mark.parametrize("handling", ["SIG_DFL", "SIG_IGN"])
def test_a_closed_terminal_during_a_write_from_python(handling, tmp_path):
    program = f"""
import signal
from glassformer.storage.atomic import replacing
signal.signal(signal.SIGHUP, signal.{handling})
with replacing("m") as temporary:
    temporary.write_text("new")
    signal.raise_signal(signal.SIGHUP)
"""
    (tmp_path / "m").write_text("old")
    status = subprocess.run([sys.executable, "-c", program], cwd=tmp_path).returncode
    expected = (-signal.SIGHUP, ["old"]) if handling == "SIG_DFL" else (0, ["new"])
    assert (status, [path.read_text() for path in tmp_path.iterdir()]) == expected


@pytest.mark.parametrize("command", [["predict", MODEL, ROWS], ["export", MODEL, "--out", "m.sql"]])
def test_a_closed_pipe_as_windows_reports_it(command, empty_folder, monkeypatch):
    class Closed(io.StringIO):
        write = failing(OSError(errno.EINVAL, "Invalid argument"))

    monkeypatch.setattr(sys, "stdout", Closed())
    monkeypatch.setattr(sys, "stderr", said := io.StringIO())
    assert main(list(map(str, command))) == 141
    assert "Error" not in said.getvalue()


def test_a_read_only_target_as_windows_treats_it(tmp_path, monkeypatch):
    def unless_read_only(action):
        def act(*paths, **named):
            if any(not Path(path).stat().st_mode & 0o200 for path in paths):
                raise PermissionError(errno.EACCES, "Access is denied", str(paths[0]))
            return action(*paths, **named)

        return act

    (target := tmp_path / "m").write_text("old")
    target.chmod(0o444)
    with monkeypatch.context() as patch, pytest.raises(PermissionError) as raised:
        patch.setattr(os, "replace", unless_read_only(os.replace))
        patch.setattr(os, "unlink", unless_read_only(os.unlink))
        with replacing(target) as temporary:
            temporary.write_text("new")
    assert raised.value.filename == str(target)
    assert [path.read_text() for path in tmp_path.iterdir()] == ["old"]


@pytest.mark.parametrize(
    ("platform", "typed"),
    [
        ("linux", r"""--out 'C:\data\p.csv' 'my folder\' 'R&D' 'a "b"'"""),
        ("win32", r'''--out C:\data\p.csv "my folder\\" "R&D" "a ""b"""'''),
    ],
)
def test_a_suggested_command_is_quoted_for_the_shell(platform, typed, monkeypatch):
    monkeypatch.setattr(sys, "platform", platform)
    assert as_typed("--out", r"C:\data\p.csv", "my folder\\", "R&D", 'a "b"') == typed
