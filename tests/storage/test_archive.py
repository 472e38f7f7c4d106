import json
import pickle

import numpy as np
import pytest
import safetensors.numpy

from glassformer.common.errors import InputError
from glassformer.storage.archive import Format
from glassformer.storage.atomic import replacing

NOTE = Format("note")


def read(path, kind=NOTE):
    with kind.reading(path) as (content, arrays):
        return content, arrays


@pytest.fixture
def saved(tmp_path):
    NOTE.write(tmp_path / "n", {"size": 1.5}, {"strided": np.arange(12.0).reshape(3, 4).T[::2]})
    return tmp_path / "n"


def test_strided_arrays_and_json_come_back(saved):
    content, arrays = read(saved)
    assert content == {"size": 1.5}
    assert arrays["strided"].tolist() == [[0, 4, 8], [2, 6, 10]]


def test_no_changed_byte_gives_other_content(saved):
    original, refused = saved.read_bytes(), 0
    for position in range(len(original)):
        changed = bytearray(original)
        changed[position] ^= 0x04
        saved.write_bytes(changed)
        with pytest.raises(InputError):
            read(saved)
        refused += 1
    assert refused > 200


@pytest.mark.parametrize("keep", [0, 5, 40, -1])
def test_a_cut_file_is_refused(saved, keep):
    saved.write_bytes(saved.read_bytes()[:keep])
    with pytest.raises(InputError, match=r"damaged|not a glassformer note"):
        read(saved)


@pytest.mark.parametrize(
    "data",
    [
        pickle.dumps({"a": list(range(20))}),
        json.dumps({"a": 1}).encode(),
        safetensors.numpy.save({"a": np.ones(2)}),
    ],
)
def test_a_foreign_file_is_named_as_such(tmp_path, data):
    (tmp_path / "n").write_bytes(data)
    with pytest.raises(InputError, match="not a glassformer note"):
        read(tmp_path / "n")


def test_another_kind_and_a_newer_version_are_told_apart(saved):
    with pytest.raises(InputError, match="is a glassformer note, not a model"):
        read(saved, Format("model"))
    Format("note", (lambda *same: same,)).write(saved, {}, {})
    with pytest.raises(InputError, match="newer version"):
        read(saved)


def test_an_oversized_header_is_refused_unread(tmp_path):
    (tmp_path / "n").write_bytes((2**30).to_bytes(8, "little") + b"{}")
    with pytest.raises(InputError, match="limit of 64 MB"):
        read(tmp_path / "n")


def test_an_interrupted_write_leaves_the_old_file(saved):
    before = saved.read_bytes()
    with pytest.raises(KeyboardInterrupt), replacing(saved) as temporary:
        temporary.write_text("half")
        raise KeyboardInterrupt
    assert saved.read_bytes() == before
    assert list(saved.parent.iterdir()) == [saved]


def test_a_file_gets_the_usual_permissions_and_keeps_changed_ones(saved):
    (saved.parent / "usual").touch()
    assert saved.stat().st_mode == (saved.parent / "usual").stat().st_mode
    saved.chmod(0o640)
    NOTE.write(saved, {}, {})
    assert saved.stat().st_mode & 0o777 == 0o640
