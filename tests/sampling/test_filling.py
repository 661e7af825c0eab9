"""Draws given any of the columns, against laws whose conditionals are known."""

from itertools import combinations

import numpy as np
import pandas as pd
import pytest
from scipy.stats import wasserstein_distance

import vegan
from tests.helpers import fit_table, orders_frame, refusal, vegan_command

pytestmark = pytest.mark.xdist_group("filling")
NUMBERS = ["x", "y", "z"]


def staff(rows, seed=0):
    """`room` comes late in the chain and fixes `wing`. A rare `fault` alone makes `z` large."""
    rng = np.random.default_rng(seed)
    x, fault = rng.normal(size=rows), rng.random(rows) < 0.03
    wing = (x + rng.normal(size=rows) > 0).astype(int)
    y = x + wing + 0.6 * rng.normal(size=rows)
    columns = {"x": x, "wing": np.array(["east", "west"])[wing], "fault": fault}
    columns["room"] = np.array(list("abcdef"))[3 * wing + rng.integers(3, size=rows)]
    return pd.DataFrame(columns | {"y": y, "z": 0.7 * y + 7 * fault + 0.6 * rng.normal(size=rows)})


@pytest.fixture(scope="module")
def model():
    return fit_table(staff(8000), "x", steps=500)


@pytest.fixture(scope="module")
def orders():
    return fit_table(orders_frame(1500), ["ship", "home"], steps=150)


@pytest.fixture(scope="module")
def population():
    return staff(3_000_000, seed=1)


def assert_like_the_truth(model, population, given, n=300):
    near = np.ones(len(population), bool)
    for name, value in given.items():
        column = population[name].to_numpy()
        near &= abs(column - value) < 0.12 if name in NUMBERS else column == value
    truth, draws = population[near], model.sample(given, n)
    assert len(truth) > 100
    for name, column in draws.items():
        if name in given:
            assert (column == given[name]).all()
        elif name in NUMBERS:
            assert wasserstein_distance(column, truth[name][:5000]) < 0.3 * truth[name].std(), (
                given,
                name,
            )
        else:
            shares = (each.value_counts(normalize=True) for each in (column, truth[name]))
            assert pd.Series.sub(*shares, fill_value=0).abs().max() < 0.13, (given, name)


def test_draws_match_the_truth_for_every_subset_of_given_columns(model, population):
    row = {"x": 0.4, "wing": "west", "fault": False, "room": "e", "y": 1.8, "z": 1.0}
    coded = population.astype({"wing": "category", "room": "category"})[:1_000_000]
    for size in range(1, len(row)):
        for names in combinations(row, size):
            assert_like_the_truth(model, coded, {name: row[name] for name in names})


def test_a_late_column_fixes_an_early_one(model):
    assert set(model.sample({"x": 2.5, "room": "a"}, 500).wing) == {"east"}


@pytest.mark.parametrize("given", [{"fault": True}, {"z": 7.5}, {"fault": True, "z": 8.5}])
def test_a_rare_value_is_given_or_inferred(model, population, given):
    assert_like_the_truth(model, population, given)


def test_each_row_by_itself_finds_a_rare_cause(model):
    filled = model.sample(pd.DataFrame({"z": np.linspace(7, 8, 200)}), given="z")
    assert filled.fault.mean() > 0.97


@pytest.mark.parametrize("generator", ["EnsembleGenerator", "ChainGenerator"])
def test_smooth_outputs_follow_the_gaussian_formula(generator):
    covariance = 0.7 ** abs(np.subtract.outer(range(4), range(4)))
    rows = np.random.default_rng(0).multivariate_normal(np.zeros(4), covariance, 6000)
    frame, values = pd.DataFrame(rows, columns=list("xabc")), np.array([0.5, 1, -0.3, 0.8])
    model = fit_table(frame, "x", steps=100, model=vegan.VECGAN(generator=generator))
    assert generator != "ChainGenerator" or model.generator.rotation
    for given in [list(each) for size in (1, 2, 3) for each in combinations(range(4), size)]:
        slopes = np.linalg.solve(covariance[np.ix_(given, given)], covariance[given])
        spreads = np.diag(covariance - covariance[:, given] @ slopes).clip(0) ** 0.5
        draws = model.sample(dict(zip(frame.columns[given], values[given], strict=True)), 300)
        assert draws[frame.columns].mean().to_numpy() == pytest.approx(
            values[given] @ slopes, abs=0.2
        )
        assert draws[frame.columns].std().to_numpy() == pytest.approx(spreads, abs=0.13)


def test_a_given_sum_of_smooth_outputs_is_solved():
    x, a, b = np.random.default_rng(0).normal(size=(3, 3000))
    frame = pd.DataFrame({"x": x, "a": x + a, "b": 2 * b}).eval("total = a + b")
    for generator in ("EnsembleGenerator", "ChainGenerator"):
        model = vegan.VECGAN(generator=generator, generator_args={"members": 2})
        draws = fit_table(frame, "x", steps=50, model=model).sample({"x": 0, "total": 2.5}, 500)
        assert (draws.a + draws.b).to_numpy() == pytest.approx(2.5, abs=1e-9)
        assert (draws.a.mean(), draws.a.std()) == pytest.approx((0.5, 0.8**0.5), abs=0.15)


def test_a_given_product_weighs_its_factors_by_the_change_of_variables():
    """With log a and log b standard normal, log a given a·b = 1 is N(0, 1/2)."""
    a, b = np.random.default_rng(0).lognormal(size=(2, 6000))
    frame = pd.DataFrame({"k": np.arange(6000) % 2 == 0, "a": a, "b": b, "area": a * b})
    draws = fit_table(frame, steps=50).sample({"area": 1.0}, 1500)
    assert (draws.a * draws.b).to_numpy() == pytest.approx(1, abs=1e-9)
    assert np.log(draws.a).agg(["mean", "std"]).tolist() == pytest.approx([0, 0.5**0.5], abs=0.1)


def test_gaps_are_filled_with_every_relation_and_no_given_cell_changes(orders, caplog):
    real = orders_frame(300, seed=1)
    gaps = real.mask(np.random.default_rng(0).random(real.shape) < 0.3)
    filled = orders.sample(gaps, given="all")
    pd.testing.assert_series_equal(filled.dtypes, real.dtypes)
    pd.testing.assert_frame_equal(filled.where(gaps.notna()), gaps)
    assert "impossible" not in caplog.text
    assert filled.eval("abs(qty * unit - net) + abs(net + ship - total) < 1e-9").all()
    assert filled.eval("end >= start and net >= paid").all()
    assert (filled.town.str[0] == filled.region).all()
    assert (filled.start.dt.day_name() == filled.weekday).all()
    assert (filled.rent.isna() == (filled.home == "own")).all()
    assert filled.drop(columns="rent").notna().all(axis=None)


def test_a_frames_outputs_are_held_only_when_named(orders):
    frame = pd.DataFrame({"town": ["Sud"] * 50, "qty": 3})
    draws = orders.sample(frame, given="town")
    assert set(draws.town) == {"Sud"}
    assert set(draws.qty_given) == {3} < set(draws.qty)


@pytest.mark.parametrize(
    ("given", "cause"),
    [
        ({"town": "Sud", "region": "N"}, "town fixes region"),
        ({"net": 10.0, "qty": 2, "unit": 7.0}, "net = qty × unit"),
        ({"town": "Sudd"}, "did you mean 'Sud'"),
        ({"qty": -1}, "beyond the column's limits"),
    ],
)
def test_an_impossible_condition_is_named_with_its_row(orders, given, cause, caplog):
    with pytest.raises(vegan.InputError, match=f"impossible: data row 1: .*{cause}"):
        orders.sample(given, 100)
    draws = orders.sample(pd.DataFrame([{"ship": 0}, given]), given="all")
    assert "data row 2: " in caplog.text
    assert cause in caplog.text
    assert draws.loc[1, list(given)].tolist() == list(given.values())


def test_a_misspelt_label_is_not_drawn_unremarked(orders, caplog):
    with pytest.raises(vegan.InputError, match="'shp'; did you mean 'ship'"):
        orders.sample({"shp": 0})
    orders.sample({"shp": 0, "home": "own"})
    assert "lack ship, which will be drawn. The model has no column shp" in caplog.text


def test_where_gives_the_law_cut_to_the_rule(model, population):
    draws, truth = (
        model.sample(rows=2000, where="y > 2 and x < 1"),
        population.query("y > 2 and x < 1"),
    )
    assert draws.eval("y > 2 and x < 1").sum() == 2000
    assert model.acceptance == pytest.approx(len(truth) / len(population), rel=0.25)
    assert draws.z.mean() == pytest.approx(truth.z.mean(), abs=0.2)
    assert model.quantiles({"x": 0}, [0.01], 200, where="y > 1").y.item() > 1


def test_where_compares_text_dates_as_dates():
    days = pd.date_range("2020-01-01", periods=700).strftime("%d/%m/%Y")
    model = fit_table(pd.DataFrame({"day": days, "n": np.arange(700) % 7}), steps=2)
    draws = model.sample(rows=200, where="day >= '2021-06-01'")
    assert pd.to_datetime(draws.day, dayfirst=True).min() >= pd.Timestamp("2021-06-01")


@pytest.mark.parametrize(
    ("where", "cause"),
    [
        ("y > 99", "almost nothing passes"),
        ("w > 1", "'w' is not defined"),
        ("y + 1", "true or false"),
    ],
)
def test_a_bad_rule_is_named(model, where, cause):
    with pytest.raises(vegan.InputError, match=cause):
        model.sample(rows=10, where=where)


def test_the_command_gives_fills_and_filters(days_run, here, capsys):
    vegan_command(f"sample {days_run} --label sky=grey --n 50 --where 'load > 1100' --out a.csv")
    assert pd.read_csv("a.csv").eval("sky == 'grey' and load > 1100").sum() == 50
    assert "--where accepted" in capsys.readouterr().out
    (here / "gaps.csv").write_text("note,temp,sky,calls\nfirst,,grey,3\nsecond,20.5,,\n")
    vegan_command(f"sample {days_run} --conditions gaps.csv --given all --out b.csv")
    filled, gaps = pd.read_csv("b.csv"), pd.read_csv("gaps.csv")
    assert filled.notna().all(axis=None)
    assert filled[gaps.columns].where(gaps.notna()).equals(gaps)
    line = f"sample {days_run} --conditions gaps.csv --out c.csv"
    assert "did you mean 'sky'" in refusal(f"{line} --given ski")
    assert "a date among its labels" in refusal(f"{line} --paths")


def test_a_model_shows_its_columns_and_relations_as_text(orders, days):
    assert "ChainGenerator, 4 members, fitted on 1,500 rows" in repr(orders)
    assert "net = qty × unit" in orders._repr_html_()
    page = fit_table(days.rename(columns={"sky": "<sky>"}), "date", steps=1)._repr_html_()
    assert "&lt;sky&gt;" in page
    assert "2020-01-01 to 2021-02-03" in page


@pytest.mark.parametrize("trained", ["%d/%m/%Y", "%Y%m%d", None])
@pytest.mark.parametrize("labels", [None, "when"])
def test_filled_dates_take_the_form_of_the_given_ones(trained, labels):
    days = pd.Series(pd.date_range("2020-01-01", "2020-02-28")).repeat(5)
    written = days.dt.strftime(trained) if trained else days
    frame = pd.DataFrame({"when": written.astype(int) if trained == "%Y%m%d" else written})
    model = fit_table(frame.assign(x=np.arange(len(days)) % 7), labels, steps=2)
    for cell, read in (
        (pd.Timestamp("2020-01-20"), pd.Series),
        ("2020-01-20", lambda cells: pd.to_datetime(cells, format="%Y-%m-%d")),
        (20200120, lambda cells: pd.to_datetime(cells.astype(str), format="%Y%m%d")),
        (43850, lambda cells: pd.to_datetime(cells, unit="D", origin="1899-12-30")),
    ):
        filled = model.sample(pd.DataFrame({"when": [cell, *[None] * 50], "x": 1}), given="all")
        assert filled.when[0] == cell
        assert read(filled.when).between("2020-01-01", "2020-02-28").all()
    assert len(model.sample(rows=5, where="when >= '2020-02-01'")) == 5


def test_the_training_tables_codes_are_gaps_too(days, tmp_path):
    days = days.drop(columns="date")
    days.loc[::4, "load"], days.loc[1::4, "sky"] = -999, "?"
    fit_table(days, "temp", missing=[-999, "?"]).save(tmp_path)
    model = vegan.load(tmp_path)
    filled = model.sample(days[:40], given="all")
    assert filled.load.min() > 0
    assert set(filled.sky) == {"clear", "grey"}
    assert model.score(days)["error/load"] < 150


def test_a_joint_generator_takes_outputs_that_a_relation_blanks():
    frame = orders_frame()[["town", "home", "unit", "rent"]]
    model = fit_table(frame, "town", model=vegan.VECGAN(generator="EnsembleGenerator"))
    draws = model.sample({"town": "Sud", "unit": 20.0}, 50)
    assert (draws.rent.isna() == (draws.home == "own")).all()
    assert set(model.sample({"town": "Sud", "rent": 900}, 50).home) == {"rent"}


def test_means_hold_a_given_output(model):
    means = model.means({"x": 0, "y": 2.0, "fault": False}, 500)
    assert means[["y", "z"]].to_numpy()[0] == pytest.approx([2, 1.4], abs=0.15)


def test_a_rule_that_one_row_cannot_meet_names_it(model):
    with pytest.raises(vegan.InputError, match="for data row 2"):
        model.sample({"x": [0, 0], "y": [1, -1]}, where="y > 0")
