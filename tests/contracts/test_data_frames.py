"""Frames as users hold them: odd names, booleans, misread numbers, and text that reads as code."""

import pickle

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
import pytest
from matplotlib.text import Text

import nprpy as r
from tests.contracts.cases import CASES, fit, inputs, numbers, raised_on_purpose, sample

pytestmark = [pytest.mark.slow, pytest.mark.filterwarnings("ignore")]


def local_line(x, y):
    return r.local_polynomial(x, y, 9)


# Each fits the last column of a frame, which is called y, to the others.
MODELS = {
    "locfit": lambda d: r.locfit("y ~ .", data=d, deg=1),
    "loess": lambda d: r.loess("y ~ .", d, degree=1),
    "local_polynomial": lambda d: r.local_polynomial("y ~ .", d, h=20),
    "gp_regression": lambda d: r.gp_regression("y ~ .", d, scale=20, lengthscale=9, sigma=5),
    "lm": lambda d: r.lm("y ~ .", d),
    "glm": lambda d: r.glm("y ~ .", data=d),
    "gam": lambda d: r.gam("y ~ .", data=d),
    "backfit": lambda d: r.backfit("y ~ .", d, local_line),
    "tree": lambda d: r.tree("y ~ .", d),
    "bagging": lambda d: r.bagging("y ~ .", d, nbagg=2),
    "svm": lambda d: r.svm("y ~ .", d),
    "nnet": lambda d: r.nnet("y ~ .", d, size=1, linout=True, maxit=3, trace=False),
    "lda": lambda d: r.lda("I(y > 9) ~ .", d),
    "qda": lambda d: r.qda("I(y > 9) ~ .", d),
    "adaboost": lambda d: r.adaboost("factor(y > 9) ~ .", d, mfinal=2),
    "perceptron": lambda d: r.perceptron("I(y > 9) ~ .", d, maxit=3),
    "density_classifier": lambda d: r.density_classifier("I(y > 9) ~ .", d, h=9),
}
NAMES = [
    (0, 1),
    (2.5, ("a", "b")),
    ("open('ran', 'w').write('')", "`) + open('ran', 'w') + (`"),
    ("x + z", "log(x)"),
    ("$\\frac{$", "_{price} in $ or $"),
    ("lambda", "größe\n%s {0}"),
    (".", "y.shape"),
]


def frame(names=("x", "z")):
    data = sample()
    table = pd.DataFrame({key: data[key] for key in "xzy"}, index=data["z"].astype(int))
    return table.set_axis(pd.Index([*names, "y"], tupleize_cols=False), axis=1)


def fitted_and_predicted(name, table):
    r.set_seed(1)
    model = MODELS[name](table)
    return model, numbers(r.predict(model, table.iloc[:9, ::-1]))


def assert_drawn_as_plain_text():
    for figure in map(plt.figure, plt.get_fignums()):
        for text in figure.findobj(Text):
            unescaped = text.get_text().replace("\\$", "")
            assert "$" not in unescaped or not text.get_parse_math()


@pytest.fixture(autouse=True)
def _nothing_runs(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    yield
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize("name", MODELS)
def test_column_names_are_only_names(name):
    _, expected = fitted_and_predicted(name, frame())
    for names in NAMES:
        model, found = fitted_and_predicted(name, frame(names))
        np.testing.assert_array_equal(found, expected, err_msg=str(names))
        assert str(model)
        if hasattr(model, "_summary"):
            assert str(r.summary(model))
        # A formula cannot spell a backtick, so `update` refuses that name.
        if hasattr(model, "_update") and "`" not in str(names):
            r.set_seed(1)
            again = r.predict(r.update(model, ". ~ ."), frame(names).iloc[:9])
            np.testing.assert_array_equal(numbers(again), expected, err_msg=str(names))


@pytest.mark.parametrize("name", sorted(MODELS.keys() - {"qda", "svm"}))
def test_column_names_are_drawn_as_they_are(name):
    model = MODELS[name](frame(NAMES[4]))
    r.plot(model)
    if name == "tree":
        r.text(model)
    assert_drawn_as_plain_text()


PRICES = np.resize(["$1 to $2", "$\\frac{$", "open('ran', 'w')"], 64).astype(object)
DRAWINGS = {
    "plot": lambda d: r.plot("y ~ band", d),
    "frame": lambda d: r.plot(d),
    "boxplot": lambda d: r.boxplot("y ~ band", d),
    "barplot": lambda d: r.barplot(r.table(d.band, d.band), legend_text=True),
    "hist": lambda d: r.hist(d.iloc[:, 0]),
    "legend": lambda d: (r.plot(d.y), r.legend("top", legend=PRICES[:3], title=PRICES[0])),
    "text": lambda d: (r.plot(d.y), r.text(d.y, labels=PRICES), r.mtext(PRICES[0])),
    "tree": lambda d: (r.plot(m := r.tree("band ~ .", d)), r.text(m, pretty=0)),
    "lda": lambda d: r.plot(r.lda("band ~ .", d)),
    "svm": lambda d: r.plot(r.svm("band ~ .", d := d.drop(columns="y")), d),
    "gam": lambda d: r.plot(r.gam("y ~ band", data=d)),
}


@pytest.mark.parametrize("name", DRAWINGS)
def test_cells_are_drawn_as_they_are(name):
    DRAWINGS[name](frame(NAMES[4]).assign(band=r.factor(PRICES)))
    plt.gcf().canvas.draw()
    assert any("$" in text.get_text() for text in plt.gcf().findobj(Text))
    assert_drawn_as_plain_text()


@pytest.mark.parametrize("dtype", [bool, "boolean", object])
@pytest.mark.parametrize("name", sorted(MODELS.keys() - {"svm"}))  # there, as in R, a factor
def test_booleans_count_as_0_and_1(name, dtype):
    table = frame().assign(z=sample()["g"])
    _, found = fitted_and_predicted(name, table.astype({"z": bool}).astype({"z": dtype}))
    np.testing.assert_allclose(found, fitted_and_predicted(name, table)[1], atol=1e-9)


@pytest.mark.parametrize(
    ("model", "options"),
    [
        *((model, {}) for model in (r.locfit, r.loess, r.lm, r.glm, r.gam, r.tree, r.svm)),
        (r.local_polynomial, {"h": 1}),
        (r.bagging, {"nbagg": 2}),
        (r.nnet, {"size": 1, "linout": True, "trace": False}),
        (r.lda, {}),
        (r.qda, {}),
    ],
)
def test_a_pickle_holds_no_other_variable_or_column(model, options):
    secret = "do not store me"

    def squashed(values):
        return np.log(values + len(secret))

    table = frame().assign(y=sample()["g"], note=secret)
    stored = pickle.dumps(model("y ~ squashed(x)", data=table, **options))
    assert b"store me" not in stored
    at = table.iloc[:3]
    assert len(numbers(r.predict(pickle.loads(stored), at)))


@pytest.mark.parametrize("unit", ["D", "s"])
def test_a_curve_fitted_to_times_is_drawn_over_them(unit):
    times = (np.datetime64("2024-01-01") + sample()["x"].astype(int)).astype(f"datetime64[{unit}]")
    d = {"when": times, "y": sample()["y"]}
    for draw in (lambda: r.plot(times, d["y"]), lambda: r.plot("y ~ when", d)):
        draw()
        r.lines(r.smooth_spline(times, d["y"]))
        plt.gcf().canvas.draw()
        drawn, (low, high) = plt.gca().lines[-1].get_xdata(), plt.gca().get_xlim()
        assert low < drawn.min() < drawn.max() < high < low + 1.1 * np.ptp(drawn)
        assert any("Feb" in text.get_text() for text in plt.gca().get_xticklabels())


def misread(values):
    cells = (values + np.arange(values.size).reshape(values.shape) / 128).astype(str).astype(object)
    cells.flat[7] = "N/A"
    return cells


@pytest.mark.parametrize("column", ["x", "y"])
@pytest.mark.parametrize("name", MODELS)
def test_a_formula_shows_the_cell_that_is_no_number(name, column):
    with pytest.raises((TypeError, ValueError), match="N/A"):
        MODELS[name](frame().assign(**{column: misread(sample()[column])}))


@pytest.mark.parametrize(
    "form", ["−{:.1f}", "({:.1f})", "{:.0f}-", "${:,.2f}", "{:.1f}%", "{:,.1f}"]
)
def test_formatted_numbers_do_not_become_a_factor(form):
    cells = [form.format(1000 * value) for value in sample()["x"]]
    with pytest.raises(ValueError, match="'x' is text that mostly reads as numbers"):
        r.lm("y ~ x", frame().assign(x=cells))


def test_a_subset_does_not_compare_misread_numbers_as_text():
    with pytest.raises(ValueError, match="N/A"):
        r.lm("y ~ z", frame().assign(x=misread(sample()["x"])), subset="x < 9")


@pytest.mark.parametrize("name", CASES)
def test_every_method_shows_the_cell_that_is_no_number(name):
    data = inputs(name, sample())
    for key in data:
        if key == "g" and name in ("cv_tree", "adaboost", "svm", "tune_svm"):
            continue  # these cases ask for a factor
        with pytest.raises((TypeError, ValueError), match="N/A") as caught:
            fit(name, data | {key: misread(data[key])})
        assert raised_on_purpose(caught.value)
