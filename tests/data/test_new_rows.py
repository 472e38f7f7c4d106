"""A new cell is read from itself and the fitted schema, rightly or not at all."""

from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.model_selection import cross_val_score

import glassformer as gf
from glassformer.cli import main

pytestmark = pytest.mark.filterwarnings("ignore::glassformer.InputWarning")

N = 200
RISING = np.linspace(0, 10, N)
BIRTHS = pd.Series(pd.date_range("1940-01-13", "1999-12-28", periods=N)).dt.floor("D")
RECENT = pd.Series(pd.date_range("2023-01-01", "2023-12-31", periods=N)).dt.floor("D")
AMOUNTS = np.linspace(300, 3000, N).round()
RATES = np.linspace(1, 20, N).round(1)


def column(cells):
    return pd.DataFrame({"a": list(cells)})


def regressor(**settings):
    return gf.GAMformerRegressor(pairs=0, bands=False, **settings)


def fit(cells, **settings):
    noise = np.random.default_rng(0).normal(0, 0.05, N)
    return regressor(**settings).fit(column(cells), RISING + noise)


def assert_read_as(model, cells, values):
    assert_allclose(model.predict(column(cells)), model.predict(column(values)), atol=1e-9)


def assert_refused(model, cells, cause):
    with pytest.raises(gf.InputError, match=cause):
        model.predict(column(cells))


def with_points(numbers):
    return [f"{number:,.0f}".replace(",", ".") for number in numbers]


def as_card(cells, folder):
    """The rating table of such a fit, read back from its file."""
    X, y = column(cells), RISING + 1
    model = regressor(family="gamma").fit(X, y).simplify(X, y)
    model.rating_table().to_csv(folder / "card.csv")
    return SimpleNamespace(predict=gf.Card.read(folder / "card.csv").score)


DATES = [
    *["03/10/2023", "10/03/2023", "13/01/2023", "01/13/2023", "05/05/2023", "31/02/2023"],
    *["03.10.23", "15/06/50", "23-03-25", "25 Mar 2023", "Jul-23", "20230325", "45000", "45000,5"],
    *["2023-03-04", "2023-03-04 10", "2023-03-04T10:30:15.25", "2023-03-04 10:30+02:00"],
    *["2023-03-04T10:30Z", "0000-00-00", "0000-01-01", "soon", "-", None],
]
NUMBERS = [
    *["2.500", "2,500", "1.125", "1,125", "12.000", "998", "2,5", "7.25", "1.234,5", "1,234.5"],
    *["8", "0.08", "8%", "1,125%", "0", "1", "yes", "no", "<5", "$1,200", "1e3", "inf", "nan"],
    *["+nan", "n.d.", "9 kg", "-", None, 2.125, 8],
]
DURATIONS = ["1:30", "27:00:01", "2 days", "3:00 PM", "90", "1:75", "long", None]
LEVELS = ["a", "A", " b", "c", "NA", "EU", "-", "1", "1.0", None]
FITS = {
    "day first": (RECENT.dt.strftime("%d/%m/%Y"), DATES, {}),
    "month first": (RECENT.dt.strftime("%m/%d/%y"), DATES, {}),
    "no order": (BIRTHS, DATES, {}),
    "a zone": (
        pd.date_range("2023-03-01", periods=N, freq="7h", tz="America/New_York"),
        DATES,
        {"calendar": "auto"},
    ),
    "stray dates": (["soon", *RECENT[1:].dt.strftime("%d/%m/%Y")], DATES, {}),
    "whole": (np.arange(N) * 15, NUMBERS, {}),
    "thousands": (with_points(AMOUNTS), NUMBERS, {}),
    "fractions": (np.linspace(0.5, 3000, N), NUMBERS, {}),
    "decimal comma": ([f"{x:.2f}".replace(".", ",") for x in RISING], NUMBERS, {}),
    "per cent": ([f"{x}%" for x in RATES], NUMBERS, {}),
    "flag": ((RISING > 5) * 1, NUMBERS, {}),
    "stray numbers": (["n.d.", *RATES[1:].astype(str)], NUMBERS, {}),
    "durations": (pd.to_timedelta(RISING * 5, "h"), DURATIONS, {}),
    "levels": (np.repeat(["a", "b", "EU", "1"], N // 4), LEVELS, {}),
}


def outcome(model, cells, **others):
    """The scores, or None if they are refused."""
    try:
        return model.predict(pd.DataFrame({"a": pd.Series(cells, dtype=object), **others}))
    except gf.InputError:
        return None


def assert_alone_as_together(model, pool, **others):
    alone, random = [outcome(model, [cell], **others) for cell in pool], np.random.default_rng(0)
    readable = [k for k, score in enumerate(alone) if score is not None]
    assert len({float(alone[k][0]) for k in readable}) > 1
    for draw in range(40):
        rows = random.choice(readable if draw % 2 else len(pool), random.integers(2, 6))
        cells = [pool[k] for k in rows]
        together = outcome(model, cells, **others)
        assert (together is not None) == set(rows).issubset(readable), cells
        if together is not None:
            assert_allclose(together, [alone[k][0] for k in rows], atol=1e-9, err_msg=str(cells))


@pytest.mark.parametrize("case", FITS)
def test_a_row_alone_has_its_score_in_any_batch_or_the_batch_is_refused_for_it(case):
    cells, pool, settings = FITS[case]
    assert_alone_as_together(fit(cells, **settings), pool)


@pytest.mark.parametrize(("mark", "years"), [(".", 1125), (",", 1.125)])
def test_an_exposure_is_read_alone_too(mark, years):
    X = column(f"{x:.1f}".replace(".", mark) for x in RATES).assign(b=RISING)
    model = regressor(family="poisson", exposure="a").fit(X, RATES.round())
    assert_alone_as_together(model, NUMBERS, b=1.0)
    assert_allclose(outcome(model, ["1,125"], b=1.0), outcome(model, [years], b=1.0))
    text, numbers = (column([cell] * 2).assign(b=[1, 2]) for cell in ("1,125", years))
    pd.testing.assert_frame_equal(model.evaluate(text, [1, 2]), model.evaluate(numbers, [1, 2]))


def test_plain_cells_are_read_as_they_are_among_other_spellings():
    assert_read_as(fit(RECENT), ["2023-03-04 10", "4 Mar 2023"], ["2023-03-04 10:00", "2023-03-04"])
    assert_refused(fit(RECENT), ["0000-01-01"], "should hold dates")
    assert_refused(fit(RATES), ["nan(1)"], "should hold numbers")


def test_dates_keep_the_order_of_the_fit():
    model = fit(RECENT.dt.strftime("%d/%m/%Y"))
    assert_read_as(
        model, ["03/10/2023", "3.10.2023", "2023-10-03"], [pd.Timestamp("2023-10-03")] * 3
    )
    assert_refused(model, ["03/10/2023", "01/13/2023"], "day first at fit.*'01/13/2023'")


def test_with_no_order_at_fit_a_date_must_show_its_own():
    model = fit(RECENT)
    assert_read_as(model, ["13/01/2023", "01/13/2023"], [pd.Timestamp("2023-01-13")] * 2)
    assert_refused(model, ["03/10/2023", "13/01/2023"], "'03/10/2023' could have the day or")


@pytest.mark.parametrize("at_fit", [BIRTHS, BIRTHS.dt.strftime("%d/%m/%Y")], ids=["dates", "text"])
def test_two_digits_of_a_year_take_the_century_of_the_fit(at_fit, tmp_path):
    short, full = ["15/06/50", "15-Jun-38", "Jun-05"], ["1950-06-15", "1938-06-15", "2005-06-01"]
    model = fit(at_fit)
    model.save(tmp_path / "m.glass")
    for scorer in (model, gf.load(tmp_path / "m.glass"), as_card(at_fit, tmp_path)):
        assert_read_as(scorer, short, full)


def test_placeholders_do_not_move_the_century():
    model = fit(["1900-01-01", *BIRTHS[1:-1].astype(str), "9999-12-31"])
    assert_read_as(model, ["15/06/50"], ["1950-06-15"])


def test_two_digits_are_refused_where_the_fit_spans_two_centuries():
    days = pd.date_range("1910-01-01", "2020-01-01", periods=N)
    assert_refused(fit(days), ["15/06/15"], "'15/06/15'.*`century`")
    assert_read_as(fit(days, century=1910), ["15/06/15"], ["1915-06-15"])


def test_births_that_land_in_the_future_are_refused_at_fit():
    text = BIRTHS.dt.strftime("%d/%m/%y")
    with pytest.raises(gf.InputError, match=r"future.*`century`"):
        fit(text)
    assert_read_as(fit(text, century=1925), text, BIRTHS)


def test_the_century_holds_for_the_column_of_times():
    X = column(BIRTHS.dt.strftime("%d/%m/%y")).assign(b=np.sin(RISING))
    with pytest.raises(gf.InputError, match="`century`"):
        regressor(time="a").fit(X, RISING)
    short = regressor(time="a", century=1925).fit(X, RISING)
    assert_array_equal(
        short.predict(X), regressor(time="a").fit(X.assign(a=BIRTHS), RISING).predict(X)
    )


def test_a_bare_number_among_percentages_must_be_a_fraction(tmp_path):
    cells = [f"{x}%" for x in RATES]
    model = fit(cells)
    for scorer in (model, as_card(cells, tmp_path)):
        assert_read_as(scorer, [0.08, 0.25], ["8%", "25%"])
        for bare in ([8], ["8"], ["5%", "8"], [0.9]):
            assert_refused(scorer, bare, "no per cent sign.*8% or 0.08")


def test_a_per_cent_sign_is_taken_only_where_the_fit_had_fractions():
    assert_refused(fit(RATES), ["8%"], "no per cent signs at fit.*'8%'")
    assert_refused(fit(RATES / 40 + 0.2), ["0.5%"], "no per cent signs at fit")
    assert_read_as(fit(RATES / 100), ["8%"], [0.08])


def test_a_column_with_and_without_per_cent_signs_is_refused_at_fit():
    cells = ["8", *(f"{x}%" for x in RATES[1:])]
    with pytest.raises(gf.InputError, match="'8' in row 1 has no per cent sign"):
        fit(cells)
    assert_read_as(fit(cells, special={"a": [8]}), ["8"], [8])


def test_points_beside_hundreds_mark_thousands_at_fit():
    model = fit(with_points(AMOUNTS))
    assert_allclose(model.predict(column(AMOUNTS)), RISING, atol=0.2)
    assert_read_as(model, ["998", "1.012"], [998, 1012])
    with pytest.raises(gf.InputError, match=r"'1\.012' could be.*--decimal"):
        fit(["998", "1.012"] * (N // 2))


def test_three_decimals_beside_a_code_stay_decimals():
    cells = ["999", *(f"{x:.3f}" for x in RATES[1:])]
    assert fit(cells).predict(column([10.5])) == pytest.approx(5, abs=0.2)


@pytest.mark.parametrize("at_fit", [AMOUNTS, AMOUNTS + 1 / 3], ids=["whole", "fractions"])
def test_a_doubtful_number_takes_the_reading_that_fits_the_range(at_fit, tmp_path):
    model = fit(at_fit)
    for scorer in (model, as_card(at_fit, tmp_path)):
        assert_read_as(scorer, ["2.500", "2,500", "€ 2.500"], [2500] * 3)


def test_a_doubtful_number_that_fits_both_ways_follows_the_fit_or_is_refused():
    assert_refused(fit(np.arange(N) * 15), ["2.500"], r"could be 2\.5 or 2500")
    fractions = np.linspace(0.5, 3000, N)
    assert_read_as(fit(fractions), ["2.125"], [2.125])
    assert_refused(fit(fractions), ["2,125"], r"could be 2125 or 2\.125")
    assert_read_as(fit([f"{x:,.2f}" for x in fractions]), ["2,125"], [2125])
    assert_read_as(fit(RISING), ["2,125"], [2.125])
    assert_read_as(fit([f"{15 * k:.3f}" for k in range(N)]), ["2.000"], [2])


@pytest.mark.parametrize("text", ["9 kg", "10+", "９ｋｇ", "½"])
def test_text_with_digits_is_never_missing(text):
    model = fit(["n.d.", *RATES[1:].astype(str)])
    assert_read_as(model, ["n.d.", "refused"], [None, None])
    assert_refused(model, ["n.d.", text], "should hold numbers.*in row 2")
    with pytest.raises(gf.InputError, match=r"should hold numbers.*in row 1.*categorical"):
        fit([text, *RATES[1:].astype(str)])


def test_an_impossible_date_is_not_missing_but_one_of_zeros_is():
    model = fit(["0000-00-00", *RECENT[1:].astype(str)])
    assert_read_as(model, ["0000-00-00", "unknown"], [None, None])
    assert_refused(model, ["2023-02-30"], "should hold dates")


def test_a_stray_word_is_shown_and_not_saved(tmp_path):
    with pytest.warns(gf.InputWarning, match="other text in 1 row.*'Zebedee' in row 1"):
        fit(["Zebedee", *RATES[1:].astype(str)]).save(tmp_path / "m.glass")
    saved = (tmp_path / "m.glass").read_bytes()
    assert b"other text in 1 row" in saved and b"Zebedee" not in saved


def predict_file(folder, model, content, *flags):
    """The scores that the command line writes, or None if it refuses the file."""
    paths = [folder / name for name in ("m.glass", "new.csv", "out.csv")]
    model.save(paths[0])
    paths[1].write_text(content)
    status = main(["predict", str(paths[0]), str(paths[1]), "--out", str(paths[2]), *flags])
    return None if status else pd.read_csv(paths[2])["prediction"].to_numpy()


def test_the_mark_of_a_file_changes_no_value_but_the_flag_does(tmp_path):
    model = fit(np.linspace(0.5, 3000, N))
    small, large = model.predict(column([2.125, 2125]))
    german = "a;b\n2.125;x\n2,5;x\n"
    assert predict_file(tmp_path, model, "a;b\n2.125;x\n")[0] == pytest.approx(small)
    assert predict_file(tmp_path, model, german) is None
    assert predict_file(tmp_path, model, german, "--decimal", ",")[0] == pytest.approx(large)


@pytest.mark.parametrize(("mark", "other"), [".,", ",."])
def test_a_doubtful_number_is_refused_where_its_column_goes_against_the_flag(
    tmp_path, capsys, mark, other
):
    rows = [f"{k}{other}{'375' if k % 2 else '75'};{k % 7 + k / 9:.0f}0" for k in range(10, 60)]
    (tmp_path / "d.csv").write_text("\n".join(["a;y", *rows]))
    command = ["fit", str(tmp_path / "d.csv"), "--target", "y", "--out", str(tmp_path / "m.glass")]
    assert main([*command, "--task", "regression", "--decimal", mark]) == 1
    assert "go against --decimal" in capsys.readouterr().err


def test_a_date_that_means_missing_is_so_in_any_batch(tmp_path):
    model, flag = fit([None, *RECENT[1:]]), ("--na", "9999-12-31")
    [missing] = model.predict(column([None]))
    for other in ("2023-03-04", "4 Mar 2023"):
        scores = predict_file(tmp_path, model, f"a,b\n9999-12-31,x\n{other},x\n", *flag)
        assert scores[0] == pytest.approx(missing)


@pytest.fixture(scope="module")
def rows():
    X = column(RISING).assign(b=np.arange(N) % 2)
    y = pd.Series(RISING + np.random.default_rng(0).normal(0, 0.5, N))
    return X, y, regressor().fit(X, y)


@pytest.mark.parametrize("method", ["fit", "score", "evaluate", "simplify"])
@pytest.mark.parametrize("argument", ["y", "sample_weight"])
def test_an_index_in_another_order_is_refused(rows, method, argument):
    X, y, model = rows
    given = {"y": y, "sample_weight": y.abs()}
    given[argument] = given[argument].sample(frac=1, random_state=0)
    with pytest.raises(gf.InputError, match=rf"{argument}\.loc\[X\.index\].*to_numpy"):
        getattr(regressor() if method == "fit" else model, method)(X, **given)


def test_weights_in_another_order_than_the_target_are_refused_beside_an_array(rows):
    X, y, _ = rows
    with pytest.raises(gf.InputError, match=r"sample_weight\.loc\[y\.index\]"):
        regressor().fit(X.to_numpy(), y, sample_weight=y.abs()[::-1])


def test_other_labels_are_matched_by_position_in_every_fold(rows):
    X, y, _ = rows
    X, y = X.sample(150, random_state=0), y.sample(150, random_state=0)
    expected = cross_val_score(regressor(), X, y, cv=2)
    scores = cross_val_score(regressor(), X.reset_index(drop=True), y, cv=2, error_score="raise")
    assert_array_equal(scores, expected)
    assert scores.min() > 0.9
