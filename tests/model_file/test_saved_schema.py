import json

import pandas as pd
import pytest

from glassformer.data.frames.frame import as_frame
from glassformer.data.schema.schema import Roles, infer_schema
from glassformer.model_file.schema import restore_schema, schema_json
from glassformer.storage.archive import UnknownPart


def saved_schema():
    X = pd.DataFrame({0: [1.5, 2], "b": [True, False], "c": ["13/01/2020"] * 2, "w": [1, 2]})
    return infer_schema(as_frame(X), special={0: [2]}, roles=Roles(exposure="w"))[0]


def test_json_round_trip():
    data = json.loads(json.dumps(schema_json(saved_schema()), allow_nan=False))
    assert restore_schema(data) == saved_schema()


@pytest.mark.parametrize(
    "change",
    [{"kind": "colour"}, {"levels": ["a"]}, {"special": ["x"]}, {"name": "b"}, {"more": 1}],
)
def test_damaged_json_is_refused(change):
    data = json.loads(json.dumps(schema_json(saved_schema())))
    data["features"][0] |= change
    with pytest.raises((ValueError, UnknownPart), match=r"kind|levels|special|features|more"):
        restore_schema(data)
