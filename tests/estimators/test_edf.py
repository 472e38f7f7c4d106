import numpy as np
import pytest
from bs4 import BeautifulSoup

import glassformer as gf
from tests.studies import quick_survival, study
from tests.tables import BOTH_METHODS, mixed_table, quick


@pytest.mark.parametrize("method", BOTH_METHODS)
def test_edf_tells_a_curve_from_levels_and_noise(method, tmp_path):
    model = quick(method, pairs=0).fit(*mixed_table(600))
    model.save(tmp_path / "m.glass")
    edf = gf.load(tmp_path / "m.glass").summary().iloc[:, -1]
    assert edf.name == "edf"
    assert edf["curve"] > 3 and edf["noise"] < 2
    assert edf["colour"] == pytest.approx(2, abs=0.1)


def test_edf_comes_last_for_survival_too():
    assert list(quick_survival().fit(*study()).summary())[-2:] == ["proportional_p", "edf"]


@pytest.mark.slow
def test_the_report_shows_edf_except_for_an_edited_term(tmp_path):
    model = quick("gamformer", pairs=0).fit(*mixed_table())
    edited = model.edit("colour", model.effect("colour")["effect"] * 2)
    edf = edited.summary()["edf"]
    assert np.isnan(edf["colour"])
    edited.report(tmp_path / "page.html")
    page = BeautifulSoup((tmp_path / "page.html").read_text(), "html.parser")
    shown = [cell.get_text() for cell in page.select(".terms tbody td:last-child")]
    assert shown == ["–" if np.isnan(x) else f"{x:.1f}" for x in edf]
    assert "edf" in [word.get_text() for word in page.select("#reading dt")]
