"""Six published files, as they are. They are kept beside the checkout, not in it."""

from pathlib import Path

import pandas as pd
import pytest

import glassformer

RAW = Path(__file__).parents[3] / "shared" / "raw"

pytestmark = pytest.mark.skipif(not RAW.is_dir(), reason=f"needs {RAW}")


@pytest.fixture
def fitted(run):
    """Fit a file and score it again: the model, and the number of rows written."""
    Path("quick.toml").write_text(
        "n_bags = 1\n[network]\nwidth = 4\nn_layers = 1\nn_heads = 1\n"
        "[training]\nmax_epochs = 1\nbatch_size = 2048\n"
    )

    def fitted(name, target):
        run("fit --out m.glass --config quick.toml --target", [target, RAW / name])
        return glassformer.load("m.glass"), len(run("predict m.glass", [RAW / name]).frame)

    return fitted


def feature(model, name):
    return model.schema_.features[model.schema_.position(name)]


def missing_rows(model, name):
    rows = model.effect(name)["rows"]
    return rows[rows.index.isna()].sum()


def test_bank(fitted):
    model, n_rows = fitted("bank.csv", "y")
    assert (n_rows, len(model.schema_.features)) == (4521, 16)
    assert model.classes_.tolist() == ["no", "yes"]


@pytest.mark.slow
def test_adult(fitted):
    model, n_rows = fitted("adult.data", "x14")
    assert (n_rows, len(model.schema_.features)) == (32_561, 14)
    assert model.classes_.tolist() == ["<=50K", ">50K"]
    assert missing_rows(model, "x1") == 1836
    assert "Private" in feature(model, "x1").levels


def test_telco_churn(fitted):
    model, n_rows = fitted("telco_churn.csv", "Churn")
    assert (n_rows, list(model.schema_.left_out)) == (7043, ["customerID"])
    assert feature(model, "TotalCharges").kind == "number"
    assert missing_rows(model, "TotalCharges") == 11


@pytest.mark.slow
def test_ames(fitted):
    model, n_rows = fitted("ames.csv", "SalePrice")
    assert (n_rows, list(model.schema_.left_out)) == (1460, ["Id"])
    assert feature(model, "LotFrontage").kind == "number"
    assert missing_rows(model, "LotFrontage") == 259
    assert model.effect("MasVnrType")["rows"]["None"] == 864


@pytest.mark.slow
def test_kc_house_data(fitted, run):
    model, n_rows = fitted("kc_house_data.csv", "price")
    assert (n_rows, list(model.schema_.left_out)) == (21_613, ["id"])
    assert model.effect("date").index[0] == pd.Timestamp("2014-05-02")
    assert feature(model, "floors").kind == "number"
    frame = pd.read_csv(RAW / "kc_house_data.csv")
    rmse = model.evaluate(frame, frame["price"])["rmse"].iloc[0]
    assert f"{rmse:.0f}" in run("evaluate m.glass", [RAW / "kc_house_data.csv"]).out


@pytest.mark.slow
def test_houses_to_rent(fitted):
    model, n_rows = fitted("houses_to_rent.csv", "total (R$)")
    assert (n_rows, model.target_name_) == (10_692, "total (R$)")
    assert "São Paulo" in feature(model, "city").levels
    assert feature(model, "floor").kind == "number"
    assert missing_rows(model, "floor") == 2461
