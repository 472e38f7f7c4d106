"""ONNX Runtime gives what `predict` gives."""

import sys
from pathlib import Path

import numpy as np
import onnx
import onnxruntime
import pandas as pd
import pytest
import torch
from numpy.testing import assert_allclose

from glassformer import Transformer, load
from glassformer.cli import main
from glassformer.common.errors import InputError
from tests.programs import imports_torch
from tests.tables import FAMILIES, draw_target, link_score, mixed_table, quick, true_score

pytestmark = [pytest.mark.slow, pytest.mark.filterwarnings("ignore::glassformer.InputWarning")]

FROZEN = Path(__file__).parents[1] / "frozen" / "1"
PAIRS = [("curve", "line"), ("colour", "day"), ("shop", "flag")]
KINDS = {"special": {"curve": [-7, 0.5], "line": [99]}, "categorical": ["zone", "shop"]}


@pytest.fixture
def export(tmp_path):
    def export(model):
        model.to_onnx(tmp_path / "m.onnx")
        onnx.checker.check_model(tmp_path / "m.onnx", full_check=True)
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = 1
        return onnxruntime.InferenceSession(tmp_path / "m.onnx", options)

    return export


def run(session, X):
    """Feed the columns in their documented forms."""
    columns, inputs = {str(name): column for name, column in X.items()}, {}
    for given in session.get_inputs():
        column = columns[given.name]
        if given.type == "tensor(string)":
            inputs[given.name] = np.array(["" if pd.isna(x) else str(x) for x in column], object)
            continue
        if column.dtype.kind == "M":
            column = column - pd.Timestamp(0)
        if column.dtype.kind == "m":
            column = column.dt.total_seconds()
        inputs[given.name] = column.to_numpy(float, na_value=np.nan)
    names = [output.name for output in session.get_outputs()]
    return dict(zip(names, session.run(None, inputs), strict=True))


def assert_agree(model, outputs, X, share=1e-5):
    """The scores differ by at most this share of their standard deviation."""
    expected = link_score(model, X)
    if hasattr(model, "classes_"):
        names = [f"probability_{label}" for label in model.classes_]
        assert list(outputs) == ["prediction", *names]
        assert outputs["prediction"].tolist() == model.predict(X).tolist()
        logs = np.log(np.column_stack([outputs[name] for name in names]))
        found = logs[:, 1] - logs[:, 0] if len(names) == 2 else logs - logs.mean(1, keepdims=True)
        assert_allclose(np.exp(logs).sum(axis=1), 1)
    else:
        [found] = outputs.values()
        found = found if model.family == "gaussian" else np.log(found)
    assert_allclose(found, expected, rtol=0, atol=share * expected.std(), equal_nan=False)


def varied_table(family, n_rows=400):
    """Every kind of column, with gaps, and with joint effects for the pairs to find."""
    X, _ = mixed_table(n_rows, family)
    rng = np.random.default_rng(1)
    days, flag = rng.integers(0, 900, n_rows), rng.random(n_rows) < 0.4
    common = rng.random(n_rows) < 0.7
    X = X.assign(
        day=pd.Timestamp("2021-03-01") + pd.to_timedelta(days, "D"),
        wait=pd.to_timedelta(rng.uniform(0, 5, n_rows), "h"),
        flag=pd.array(flag, "boolean"),
        zone=rng.choice([-1, 0, 2.5, 40], n_rows),
        shop=np.where(common, rng.choice(["A", "É"], n_rows), [f"s{k}" for k in range(n_rows)]),
        blank=np.nan,
        same=3.0,
        coded=-7.0,
        years=rng.uniform(0.2, 1, n_rows),
        shift=rng.normal(0, 0.2, n_rows),
    )
    joint = X["curve"] * X["line"].fillna(0) / 2 + (X["colour"] == "red") * days / 900
    score = true_score(X) + joint.to_numpy() + flag * common + X["zone"].to_numpy() / 60
    for k, name in enumerate(["curve", "colour", "day", "wait", "flag", "zone", "shop"]):
        X.loc[k :: 17 + k, name] = None
    X.loc[3::11, "curve"], X.loc[4::13, "curve"], X.loc[5::15, "line"] = -7, 0.5, 99
    return X, draw_target(rng, score, family)


def awkward_rows(model, X):
    """The rows, then copies that are on, beside and beyond the knots, unseen or missing."""
    knots = model.effect("curve").index.unique(0).to_numpy()
    changes = {
        "curve": [*knots, *np.nextafter(knots, -np.inf), -np.inf, np.inf, -1e308, 1e308, -0.0],
        "day": [*model.effect("day").index.unique(0), *pd.to_datetime(["1800", "2200"])],
        "colour": ["mauve", "NA", "null", "-"],
        "shop": ["(other)", "s", "new"],
        "zone": [-5, 1, 41, np.inf, -0.0],
        "noise": [np.nan],
        "same": [2.0, np.nan],
        "coded": [2.0, np.nan],
        "blank": [1.0],
    }
    copies = [X.sample(len(v), random_state=0).assign(**{name: v}) for name, v in changes.items()]
    return pd.concat([X, *copies], ignore_index=True)


def varied_model(method, family, **arguments):
    X, y = varied_table(family)
    roles = {"offset": "shift"} if family != "multiclass" else {}
    roles |= {"exposure": "years"} if family in ("poisson", "tweedie") else {}
    kinds = KINDS | {"special": KINDS["special"] | {"coded": [-7]}}
    model = quick(method, family, **{"pairs": PAIRS, "bands": False} | kinds | roles | arguments)
    return model.fit(X, y), awkward_rows(model, X)


@pytest.mark.parametrize(
    ("family", "shape"), [*zip(FAMILIES, ["linear", "steps"] * 3, strict=True)]
)
def test_tables_agree_to_rounding(export, family, shape):
    model, X = varied_model("gamformer", family, shape=shape, knots={"line": [-1, 0, 1]})
    assert model.schema_.features[model.schema_.position("shop")].pooled
    assert model.effect("curve", "line")["effect"].std() > 0.01
    assert_agree(model, run(export(model), X), X, share=1e-11)


@pytest.mark.parametrize(
    ("family", "arguments"),
    [
        ("poisson", {"n_bags": 2, "monotone": {"line": +1}, "pairs": PAIRS[1:]}),
        ("binary", {"shape": "steps"}),
        ("multiclass", {}),
    ],
)
def test_a_remainder_and_an_edit_are_included(export, family, arguments):
    model, X = varied_model("namformer", family, **arguments)
    model = model.edit("colour", model.effect("colour")["effect"] * 3)
    assert model.explain(X).filter(like="remainder").std().min() > 1e-3
    assert_agree(model, run(export(model), X), X)


def stir_weights(model):
    """A short fit leaves norms and heads near their start, where a slip would not show."""
    generator = torch.Generator().manual_seed(0)
    for bag in model._fitted.remainder.ensemble.bags:
        for weights in bag.parameters():
            weights.data += 0.1 * torch.randn(weights.shape, generator=generator)


@pytest.mark.parametrize(
    "network",
    [
        Transformer(),
        Transformer(token_width=None),
        Transformer(token_width=3, summary=False),
        Transformer.paper(),
        Transformer(n_layers=1, head_layers=[12, 6]),
        Transformer(activation="leaky_relu", encoding="standard", head_layers=[8], n_heads=1),
        Transformer(activation="gelu", width=12, n_heads=3, n_layers=3),
        Transformer(activation="selu", width=8, n_heads=8, head_layers=[8]),
        Transformer(activation="tanh", encoding="thermometer", head_layers=[8]),
    ],
    ids=[
        "default",
        "wide",
        "bare",
        "paper",
        "one layer",
        "leaky_relu",
        "gelu",
        "selu",
        "tanh",
    ],
)
def test_every_form_of_network(export, network):
    X, y = mixed_table(80)
    model = quick("namformer", epochs=1, network=network, pairs=0, bands=False).fit(X, y)
    stir_weights(model)
    assert_agree(model, run(export(model), X), X)


def test_more_features_than_tokens_in_several_chunks_from_an_array(export):
    X = np.random.default_rng(0).integers(0, 4, (61, 130)).astype(float)
    model = quick("namformer", epochs=1, pairs=0, bands=False).fit(X, X[:, 0] + X[:, 129])
    stir_weights(model)
    assert_agree(model, run(export(model), pd.DataFrame(X).add_prefix("x")), X)


@pytest.mark.parametrize("name", ["namformer", "namformer-paper", "gamformer"])
def test_models_of_format_1(export, name):
    model, X = load(FROZEN / f"{name}.glass"), pd.read_csv(FROZEN / "rows.csv", parse_dates=["day"])
    assert_agree(model, run(export(model), X), X)


@pytest.fixture(scope="module")
def simple():
    X, y = mixed_table(100, "poisson")
    X = X.assign(years=1.5, shift=0.1)
    return quick("gamformer", "poisson", exposure="years", offset="shift", pairs=0).fit(X, y), X


@pytest.mark.parametrize("n_rows", [0, 1, 130_001])
def test_any_number_of_rows(export, simple, n_rows):
    model, X = simple
    rows = np.arange(n_rows) % len(X)
    assert_allclose(run(export(model), X.iloc[rows])["prediction"], model.predict(X)[rows])


def test_rows_that_predict_would_refuse_get_nan(export, simple):
    model, X = simple
    X = X[:5].assign(years=[np.nan, -1, 1, 0, 1], shift=[0, 0, np.nan, 0, 1e4])
    found = run(export(model), X)["prediction"]
    assert np.isnan(found[:3]).all()
    assert_allclose(found[3:], model.predict(X[3:]))


def test_hostile_and_colliding_names(export):
    X, y = mixed_table(120, "binary")
    X["colour"] = X["colour"].map({"red": "=1+1", "green": 'it\'s "x"\n;', "blue": "青"})
    X[["a", "b", "c", "d", "e", "f"]] = np.random.default_rng(0).normal(size=(120, 6))
    names = ["prediction", "prediction (input)", "t0", "probability_no", "", 7, "a'\"\n é", "n\0l"]
    X.columns = [*names, "t9", "t40"]
    model = quick("gamformer", "binary", pairs=0).fit(X, y)
    session = export(model)
    inputs = [given.name for given in session.get_inputs()]
    assert inputs[:6] == [
        "prediction (input) (input)",
        "prediction (input)",
        "t0",
        "probability_no (input)",
        " (input)",
        "7",
    ]
    assert_agree(model, run(session, X.set_axis(inputs, axis=1)), X, share=1e-11)


@pytest.mark.parametrize("labels", [[False, True], [-3, 10], [0.0, 1.0], ["é'", "=1"]])
def test_labels_keep_their_type(export, labels):
    X, y = mixed_table(60, "binary")
    y = np.array(labels)[(y == "yes").astype(int)]
    model = quick("gamformer", "binary", pairs=0).fit(X, y)
    outputs = run(export(model), X)
    assert_agree(model, outputs, X, share=1e-11)
    assert type(outputs["prediction"].tolist()[0]) is type(labels[0])


def test_codes_that_a_double_cannot_hold_are_text(export):
    X = pd.DataFrame({"zip": ["02134", "10001"] * 20, "big": [2**60] * 20 + [2**60 + 1] * 20})
    y = np.arange(40.0) + 20 * (X["zip"] == "02134")
    model = quick("gamformer", categorical=["big"]).fit(X, y)
    session = export(model)
    assert [given.type for given in session.get_inputs()] == ["tensor(string)"] * 2
    assert_agree(model, run(session, X), X, share=1e-11)


def test_missing_markers_of_the_fit_hold(export, tmp_path):
    X, y = mixed_table(100)
    X["zone"] = np.arange(100) % 3
    X.loc[::5, ["curve", "zone", "colour"]] = [-200, -200, "unknown"]
    X.assign(y=y + 3 * (X["zone"] == -200)).to_csv(tmp_path / "rows.csv", index=False)
    flags = "--target y --na -200 --na unknown --categorical zone --no-verbose"
    assert main(["fit", f"{tmp_path}/rows.csv", f"--out={tmp_path}/m.glass", *flags.split()]) == 0
    model = load(tmp_path / "m.glass")
    assert_agree(model, run(export(model), X), X, share=1e-11)


def test_tables_are_exported_without_torch_and_in_the_promised_versions(tmp_path):
    program = "glassformer.load(sys.argv[1]).to_onnx(sys.argv[2])"
    assert not imports_torch(program, FROZEN / "gamformer.glass", tmp_path / "m.onnx")
    written = onnx.load(tmp_path / "m.onnx")
    assert (written.ir_version, written.opset_import[0].version) == (9, 20)


def test_a_refusal_leaves_the_old_file(simple, tmp_path, monkeypatch):
    model, path = simple[0], tmp_path / "m.onnx"
    path.write_text("old")
    monkeypatch.setattr("glassformer.export.onnx.graph._MOST_BYTES", 100)
    with pytest.raises(InputError, match="too large"):
        model.to_onnx(path)
    monkeypatch.setitem(sys.modules, "onnx", None)
    with pytest.raises(InputError, match="pip install onnx"):
        model.to_onnx(path)
    assert [file.read_text() for file in tmp_path.iterdir()] == ["old"]
