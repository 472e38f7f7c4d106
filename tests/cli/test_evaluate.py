import numpy as np


def test_evaluate_needs_no_target_flag(run, homes, expected):
    homes.assign(price=homes["price"].mask(homes.index < 20)).to_csv("test.csv", index=False)
    result = run("evaluate m.glass test.csv")
    error = np.sqrt(np.mean((homes["price"] - expected)[20:] ** 2))
    assert f"rmse {error:#.4g}" in " ".join(result.out.split())
    assert "Dropped 20 rows" in result.err


def test_evaluate_by_group_with_weights_and_another_name(run, homes, expected):
    frame = homes.rename(columns={"price": "paid"}).assign(w=homes.index % 2)
    frame.to_csv("test.csv", index=False)
    lines = run("evaluate m.glass test.csv --target paid --by city --sample-weight w").out
    header, _, oslo = (line.split() for line in lines.splitlines()[1:])
    errors = (homes["price"] - expected)[(homes["city"] == "Oslo") & (frame["w"] > 0)]
    assert oslo[0] == "Oslo"
    assert oslo[header.index("rmse")] == f"{np.sqrt(np.mean(errors**2)):#.4g}"


def test_evaluate_refuses_an_absent_target_or_an_unknown_class(refuse, fit, homes):
    fit(homes, "--target city")
    homes.drop(columns="city").to_csv("test.csv", index=False)
    assert "no column 'city'" in refuse("evaluate m.glass test.csv")
    homes.assign(city="Rome").to_csv("test.csv", index=False)
    assert "'Rome'" in refuse("evaluate m.glass test.csv")
