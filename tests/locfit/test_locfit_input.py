"""Bad and hard input, and the forms that arguments may take."""

import pickle

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

import nprpy as r

RNG = np.random.default_rng(12)
x, z = RNG.random((2, 60))
y = np.sin(6 * x) + z + RNG.normal(0, 0.3, 60)
FRAME = pd.DataFrame({"x": x, "z": z, "y": y, "g": ["a", "b"] * 30})


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: r.locfit_raw([], []), "'x' has no rows"),
        (lambda: r.locfit("y ~ x", FRAME[:0]), "no rows"),
        (lambda: r.locfit_raw(x, y[1:]), "unequal lengths"),
        (lambda: r.locfit("y ~ lp(x, z[1:])"), "unequal lengths"),
        (lambda: r.locfit_raw(np.r_[x[1:], np.inf], y), "'x' has infinite"),
        (lambda: r.locfit_raw(x, np.r_[y[1:], np.nan]), "'y' has missing"),
        (lambda: r.locfit("y ~ absent"), "'absent' is not found"),
        (lambda: r.locfit("y ~ g", FRAME), "'g' must be numeric"),
        (lambda: r.locfit("y ~ lp(x, g)", FRAME), "must be numeric"),
        (lambda: r.locfit("g ~ x", FRAME), "'g' must be numeric"),
        (lambda: r.locfit("y ~ 1"), "no predictor"),
        (lambda: r.locfit("cbind(y, z) ~ x"), "response must be a vector"),
        (lambda: r.locfit(x, y), "locfit_raw"),
        (lambda: r.locfit("y ~ lp(x, 0.3)"), "name its settings"),
        (lambda: r.locfit("y ~ lp(x, h=-1)"), "'h' must be zero or more"),
        (lambda: r.locfit("y ~ x", nn=0.3), "inside lp"),
        (lambda: r.locfit("y ~ x", kernel="epan"), "Did you mean 'kern'"),
        (lambda: r.locfit_raw(np.round(x), y, alpha=0.3), "tied"),
        (lambda: r.locfit_raw(np.round([x, z]).T, y, alpha=0.1), "tied"),
        (lambda: r.locfit_raw(np.ones(60), y, scale=True), "constant"),
        (lambda: r.locfit_raw(x, 0 * y, family="poisson"), "infinite"),
        (lambda: r.locfit_raw(np.ones((60, 16)), y), "at most 15 predictors"),
        (lambda: r.locfit("y ~ x + z", deg=4), "at most 3"),
        (lambda: r.locfit("y ~ x + z", ev=np.ones((5, 2))), "one row for each"),
        (lambda: r.predict(r.locfit("y ~ x"), [0.5, np.inf]), "'newdata' has infinite"),
        (lambda: r.predict(r.locfit("y ~ x + z"), x), "a column for each"),
        (lambda: r.predict(r.locfit("y ~ x + z"), [[0, 1], [1, 0]]), "margins of a grid"),
        (lambda: r.predict(r.locfit("y ~ x", ev=r.dat()), [0.5]), "vertices only"),
        (lambda: r.predict(r.locfit("y ~ x"), data=FRAME), "newdata="),
        (lambda: r.fitted(r.locfit("y ~ x", ev=[0.5])), "no values at the data"),
        (lambda: r.residuals(r.locfit("y ~ x"), type="working"), "'type' must be one of"),
        (lambda: r.gcvplot("y ~ x"), "'alpha' is missing"),
        (lambda: r.gcvplot("y ~ x", alpha=[0.5, -1]), "'alpha' must be zero or more"),
        (lambda: r.gcv("y ~ x", deriv=1), "'deriv'"),
        (lambda: r.kappa0(r.locfit("y ~ x"), deg=1), "R would ignore 'deg'"),
        (lambda: r.kappa0("y ~ x", cov=1), "'cov' must be below 1"),
        (lambda: r.kappa0("y ~ lp(x, h=0.001)"), "no points"),
        (lambda: r.lfknots(y), "must be a fit"),
        (lambda: r.hatvalues(r.locfit_raw(x, y > 0)), "not linear"),
        (lambda: r.hatvalues(r.locfit_robust(x, y)), "not linear"),
    ],
)
def test_bad_input_names_its_cause(call, message):
    with pytest.raises((ValueError, TypeError), match=message):
        call()


ARGUMENTS = ("weights", "cens", "base", "scale", "alpha", "deg", "deriv", "dc", "xlim", "ev")
ARGUMENTS += ("kern", "kt", "acri", "family", "link", "maxit", "maxk", "sty")


@pytest.mark.parametrize("name", ARGUMENTS)
def test_every_argument_refuses_nonsense(name):
    bad = [np.nan, np.inf, "zzz", np.ones((2, 2, 2))] + [-1] * (name not in ("base", "ev"))
    for value in bad:
        with pytest.raises((ValueError, TypeError), match=name):
            r.locfit_raw(x, y, **{name: value})


@pytest.mark.parametrize(
    "options",
    [
        {"family": "circular"},
        {"family": "rgauss"},
        {"kern": "minimax"},
        {"acri": "mindex"},
        {"geth": 1},
        {"cens": x > 0.5, "link": "log"},
    ],
)
def test_what_is_lacking_says_so(options):
    with pytest.raises(NotImplementedError):
        r.locfit_raw(x, y, **options)


@pytest.mark.parametrize(
    "call",
    [
        lambda: r.locfit_raw(x, y, alpha=[0, 1e-9]),
        lambda: r.locfit_raw(x + 1e9, y, alpha=[0, 1e-300]),
        lambda: r.locfit("y ~ x + z", alpha=[0, 1e-5]),
        lambda: r.locfit("y ~ x + z", ev=r.lfgrid(1e5)),
        lambda: r.predict(r.locfit("y ~ x + z"), r.lfmarg([0, 0, 1, 1], 1e6)),
        lambda: r.locfit_raw(np.arange(4e6), np.arange(4e6), ev=r.dat()),
    ],
)
def test_oversized_requests_are_refused(call):
    with pytest.raises(ValueError, match="limit"):
        call()


@pytest.mark.filterwarnings("ignore::UserWarning", "error::RuntimeWarning")
@pytest.mark.parametrize("ev", [r.rbox(), r.rbox(9, "kdtree"), r.dat(), r.dat(True), r.lfgrid(3)])
@pytest.mark.parametrize("family", ["qgaussian", "qpoisson"])
@pytest.mark.parametrize("d", [1, 2])
def test_tiny_and_constant_samples_give_finite_fits(ev, family, d):
    columns = np.column_stack([x, z])[:, :d]
    samples = [columns[:n] for n in range(1, 6)] + [np.full((7, d), 0.1), columns * [1, 0][:d]]
    for sample in samples:
        fit = r.locfit_raw(sample, 3 + y[: len(sample)], alpha=[0.7, 0.3], ev=ev, family=family)
        assert np.isfinite([*r.fitted(fit), *fit.dp, *r.predict(fit, se_fit=True).se_fit]).all()
        if not np.ptp(sample) and ev.type != "crossval":
            assert_allclose(r.fitted(fit), 3 + y[: len(sample)].mean())


def test_trouble_is_reported():
    with pytest.warns(UserWarning, match="did not converge"):
        r.locfit_raw(x, np.exp(y), family="gamma", maxit=1)
    with pytest.warns(UserWarning, match="less than 1 residual degree"):
        r.locfit_raw(x[:4], y[:4], alpha=1, ev=r.dat())


def test_new_data_in_every_form():
    fit, raw = r.locfit("y ~ x + z", FRAME), r.locfit_raw(FRAME[["x", "z"]], FRAME.y)
    points = np.array([[0.2, 0.9], [0.6, 0.9], [0.2, 0.1], [0.6, 0.1]])
    frame = pd.DataFrame({"g": "a", "z": points[:, 1], "x": points[:, 0]})
    margins = [np.array([0.2, 0.6]), np.array([0.9, 0.1])]
    for newdata in (points.tolist(), frame, margins, {"z": margins[1], "x": margins[0]}):
        for model in (fit, raw):
            assert_allclose(r.predict(model, newdata), r.predict(fit, points))
    assert r.predict(fit, points[0]) == pytest.approx(r.predict(fit, points)[0])
    gappy = r.predict(fit, frame.assign(x=[0.1, np.nan, 0.2, 0.3]), se_fit=True)
    assert np.isnan([gappy.fit, gappy.se_fit]).tolist() == [[False, True, False, False]] * 2
    assert np.isnan(r.predict(fit, frame.assign(x=np.nan))).all()
    assert r.predict(fit, points[:0]).shape == r.predict(r.locfit("y ~ x"), []).shape == (0,)


def test_remembered_models_do_not_mix_up_their_data():
    for unit in (1, 10):
        scaled = x * unit
        for fit in (r.locfit("y ~ lp(scaled, scale=TRUE)"), r.locfit_raw(scaled, y, scale=True)):
            assert_allclose(r.lfeval(fit).scale, scaled.std(ddof=1))
    assert [r.locfit_raw(x, response).mi["tg"] for response in (y > 0, 1.0 * (y > 0))] == [5, 68]


def test_update_sets_the_dispersion_and_the_critical_value():
    fit = r.locfit("y ~ lp(x, h=0.3)")
    changed = pickle.loads(pickle.dumps(r.update(fit, rv=4, crit=r.kappa0(fit))))
    assert_allclose(r.predict(changed, se=True).se_fit, 2 * r.predict(fit, what="nlx"))
    assert (changed.dp["rv"], r.crit(changed).crit_val) == (4, r.kappa0(fit).crit_val)
    assert r.crit(r.update(fit, crit=3)).crit_val == 3
    assert r.crit(fit).crit_val == pytest.approx(1.959963985)


@pytest.mark.parametrize(("d", "place"), [(1, "0.3"), (2, "0.3, 0.3")])
def test_a_tree_that_cannot_finish_is_refused(d, place):
    rng = np.random.default_rng(0)
    tied, response = rng.random((100, d)), rng.random(100)
    tied[:60] = 0.3
    with pytest.raises(ValueError, match=rf"falls to zero near \({place}\)"):
        r.locfit_raw(tied, response, alpha=0.3)
    with pytest.raises(ValueError, match="vertices or more"):
        r.locfit_raw(tied, response, alpha=[0, 1e-9])
