from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_allclose

import glassformer

FIT = "fit homes.csv --out m.glass --target price"


def model():
    return glassformer.load("m.glass")


def features():
    return [feature.name for feature in model().schema_.features]


def test_fit_gives_the_library_s_model_and_describes_it(run, homes):
    result = run(FIT)
    X = homes[["size", "city"]]
    assert_allclose(
        model().predict(X), glassformer.GAMformerRegressor().fit(X, homes["price"]).predict(X)
    )
    words = " ".join(result.out.split())
    assert "120 rows, 2 features numbers: size levels: city (2)" in words
    assert "Method: GAMformerRegressor (about as accurate under 1,000 rows" in words
    assert f"r2 {model().validation_scores_['r2']:.4f}" in words
    assert "Leading terms, by importance size" in words
    assert "p < 0.001" in words and "Terms: 2 features and" in words
    assert "Remainder: 0.0%" in words
    assert "Fitting" in result.err
    assert "Note" not in result.err


@pytest.mark.parametrize(
    ("y", "flags", "classes"),
    [
        (["no", "yes"] * 60, "", ["no", "yes"]),
        (["FALSE", "TRUE"] * 60, "", ["FALSE", "TRUE"]),
        ([0, 1] * 60, "", [0, 1]),
        ([5.0, 7.0] * 60, "", [5, 7]),
        ([0, 1, 2] * 40, "", [0, 1, 2]),
        ([0] * 90 + [1] * 25 + [2] * 5, "", None),
        ([0] * 90 + [1] * 25 + [2] * 5, "--task classification", [0, 1, 2]),
        ([0, 1] * 60, "--task regression", None),
        ([0, 1] * 60, "--family poisson", None),
        ([4] * 120, "", None),
    ],
)
def test_the_target_decides_the_task(fit, homes, y, flags, classes):
    result = fit(homes.assign(price=y), f"--target price {flags}")
    assert ("'price': classification" if classes else "'price': regression") in result.out
    assert repr(getattr(model(), "classes_", np.array(None)).tolist()) == repr(classes)


@pytest.mark.parametrize("is_text", [False, True])
def test_rows_with_no_target_are_dropped_and_counted(fit, homes, is_text):
    y = (homes["price"] > 250).map({True: "dear", False: "cheap"}) if is_text else homes["price"]
    result = fit(homes.assign(price=[None, "NA", "?", *y[3:]]))
    assert "Dropped 3 rows with no target" in result.err
    assert model().effect("city")["rows"].sum() == 117


def test_an_outlying_target_is_named_by_its_row_in_the_file(fit, homes):
    homes = homes.astype({"price": float})
    homes.loc[2, "price"], homes.loc[7, "price"] = np.nan, 1e12
    assert "Check row 8," in " ".join(fit(homes).err.split())


def test_ids_counters_and_dropped_columns_are_left_out(fit, homes):
    rows = np.arange(120)
    extras = {"n": rows + 1, "week": rows, "ref": [f"r{k}" for k in rows], "a": 1, "b,c": 2, "d": 3}
    result = fit(homes.assign(**extras), "--target price --drop a,d --drop b,c")
    assert features() == ["size", "city", "week"]
    assert "n (a row counter), ref (an ID), a (--drop), d (--drop), b,c (--drop)" in result.out


def test_codes_bring_a_suggestion_that_works(fit, homes):
    frame = homes.assign(area=np.resize([98101, 98112, 98177], 120))
    assert "--categorical area" in fit(frame).err
    assert "--categorical" not in fit(frame, "--target price --categorical area").err
    assert list(model().effect("area").index) == [98101, 98112, 98177]


def test_a_feature_that_gives_the_target_away_is_pointed_out(fit, homes):
    result = fit(homes.assign(with_tax=homes["price"] * 1.2))
    assert "near-perfect" in result.err
    assert "Look at 'with_tax'" in result.err


def test_flags_reach_the_estimator(fit, homes):
    rows = np.arange(120)
    frame = homes.assign(
        years=1 + rows % 3, base=0.1, owner=rows // 2, w=rows % 2, late=rows % 9 - 8
    )
    flags = "--exposure years --offset base --groups owner --sample-weight w --special late=-7,-8"
    fit(frame, f"--target price {flags} --tweedie-power 1.7 --random-state 3")
    parameters = model().get_params(deep=False)
    expected = {"exposure": "years", "offset": "base", "groups": "owner", "random_state": 3}
    assert {name: parameters[name] for name in expected} == expected
    assert parameters["family"].power == 1.7
    assert features() == ["size", "city", "late"]
    assert model().schema_.features[2].special == (-8, -7)
    assert model().effect("city")["rows"].sum() == 60


def test_settings_come_from_toml_unless_a_flag_gives_them(run, homes):
    Path("s.toml").write_text(
        'target = "price"\nn-bags = 2\nna = [-200]\nverbose = false\n'
        "[special]\nsize = [-1]\n[network]\nwidth = 8\n[training]\nmax_epochs = 1\n"
    )
    result = run("fit homes.csv --out m.glass --config s.toml --n-bags 1")
    assert "NAMformerRegressor" in result.out
    assert result.err == ""
    fitted = model()
    assert (fitted.n_bags, fitted.network.width, fitted.training.max_epochs) == (1, 8, 1)
    assert (fitted.schema_.na, fitted.schema_.features[0].special) == (("-200",), (-1,))


@pytest.mark.parametrize(
    ("toml", "cause"),
    [
        ("n_bags = ", "not valid TOML"),
        ("bags = 2", "no setting 'bags'"),
        ('n_bags = "many"', "n_bags cannot be 'many'"),
        ('family = "normal"', "`family` must be one of gaussian, poisson"),
        ("network = 3", "network cannot be 3"),
        ("[network]\ndepth = 3", "[network] has no setting 'depth'"),
        ('[network]\nwidth = "wide"', "width"),
    ],
)
def test_bad_toml(refuse, homes, toml, cause):
    Path("s.toml").write_text(toml)
    assert cause in refuse(f"{FIT} --config s.toml")


@pytest.mark.parametrize(
    ("command", "cause"),
    [
        ("fit homes.csv --out m.glass", "--target"),
        ("fit homes.csv --out m.glass --target prize", "no column 'prize'. Did you mean 'price'"),
        ("fit absent.csv --out m.glass --target price", "absent.csv"),
        ("fit homes.csv --out no/m.glass --target price", "does not exist"),
        ("fit homes.csv --out homes.csv --target price", "also an input"),
        ("fit homes.csv --out m.glass --target city --family gamma", "'city' should hold numbers"),
        (f"{FIT} --task classification", "continuous"),
        (f"{FIT} --task classification --family gamma", "--family"),
        (f"{FIT} --method gamformer --n-bags 2", "--n-bags is for NAMformer"),
        (f"{FIT} --drop price", "both --target and --drop"),
        (f"{FIT} --drop size,city", "No column is left"),
        (f"{FIT} --offset price", "both --offset and --target"),
        (f"{FIT} --sample-weight city", "'city' should hold numbers"),
        (f"{FIT} --special size", "COLUMN=-7,-8"),
        (f"{FIT} --date-format dd/mm/yyyy", "%d/%m/%Y"),
        (f"{FIT} --sheet one", "--sheet is for workbooks"),
        (f"{FIT} --report no/r.html", "does not exist"),
        (f"{FIT} --report m.glass", "another --report"),
        (f"{FIT} --report homes.csv", "another --report"),
        (f"{FIT} --colour red", "--colour"),
    ],
)
def test_a_mistake_gets_one_message_and_spoils_nothing(refuse, homes, command, cause):
    Path("m.glass").write_text("old")
    before = {path: path.read_bytes() for path in Path().iterdir()}
    assert cause in refuse(command)
    assert {path: path.read_bytes() for path in Path().iterdir()} == before


@pytest.mark.parametrize(
    ("y", "flags", "cause"),
    [
        ("same", "", "only one class"),
        (None, "", "missing in every row"),
        (np.inf, "", "infinite"),
        (-1, "--family poisson", "poisson"),
        ("2020-01-01", "", "holds dates"),
    ],
)
def test_a_target_that_cannot_be_fitted(refuse, homes, y, flags, cause):
    homes.assign(price=y).to_csv("homes.csv", index=False)
    assert cause in refuse(f"{FIT} {flags}")


def test_a_file_s_text_is_printed_as_text(fit, homes):
    result = fit(homes.rename(columns={"size": "[bold]a[/x] :smile:", "city": "\x1b[2Jb"}))
    assert "[bold]a[/x] :smile:" in result.out
    assert "\x1b" not in result.out


def test_the_description_says_when_rare_levels_are_unnamed(fit, homes):
    assert "unnamed" not in fit(homes, "--target price").out
    homes.loc[:3, "city"] = ["Ayr", "Ely", "Rye", "Wem"]
    assert "rare ones unnamed" in fit(homes, "--target price").out
