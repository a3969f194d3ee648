"""Local densities and their tools against stored R output."""

import warnings
from pathlib import Path

import numpy as np
import pytest

import nprpy as r
from nprpy.testing import assert_matches, load

FIXTURES = Path(__file__).parents[2] / "compat_fixtures/locfit-density"
LINE, SPACE, TOOLS = (load(FIXTURES / f"{name}.R") for name in ("line", "space", "tools"))
# R's solver and its stopping rule leave errors of up to 1e-7.
SOLVER = 1e-6


def fit_with(x, arguments, **more):
    scope = {name: getattr(r, name) for name in ("c", "lfgrid", "rbox")} | {"w": LINE["w"]}
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "the integral of the Gaussian")
        return r.locfit_raw(x, **eval(f"dict({arguments})", scope), **more)


def uses_short_series(arguments, d):
    """Where R cuts short the series for its integrals: densities to 1e-5, variances to 1e-3."""
    separable = d == 1 or "prod" in arguments
    return "deg=2" in arguments and "gauss" not in arguments and separable


@pytest.mark.parametrize("arguments", LINE["log"])
def test_log_density_on_a_line(arguments):
    fit, new, expected = fit_with(LINE["x"], arguments), LINE["new"], LINE["log"][arguments]
    found = {what: r.predict(fit, new, what=what) for what in ("infl", "like", "rdf")}
    both = r.predict(fit, new, se_fit=True)
    found |= {"fit": both.fit, "se": both.se_fit, "dp": fit.dp[4:8]}
    short = uses_short_series(arguments, 1)
    assert_matches(found["fit"], expected["fit"], 1e-5 if short else SOLVER)
    assert_matches(found, expected, 1e-3 if short else SOLVER)


@pytest.mark.parametrize("arguments", LINE["identity"])
def test_identity_link_on_a_line(arguments):
    fit = fit_with(LINE["x"], arguments, link="ident")
    assert_matches(r.predict(fit, LINE["new"]), LINE["identity"][arguments], SOLVER)


def at_points(d, arguments, **more):
    return fit_with(SPACE["X"][:, :d], arguments, scale=True, ev=SPACE["new"][:, :d].T, **more)


@pytest.mark.parametrize(("d", "arguments"), [(d, a) for d in (2, 3) for a in SPACE[f"log{d}"]])
def test_log_density_in_space(d, arguments):
    fit = at_points(d, arguments)
    found = {"fit": r.predict(fit), "table": fit.eva.coef[:, 1 : 3 * d + 3]}
    tol = 1e-3 if uses_short_series(arguments, d) else SOLVER
    assert_matches(found, SPACE[f"log{d}"][arguments], tol)


@pytest.mark.parametrize("arguments", SPACE["identity"])
def test_identity_link_in_space(arguments):
    found = r.predict(at_points(2, arguments, link="ident"))
    assert_matches(found, SPACE["identity"][arguments], SOLVER)


def test_tree_in_the_plane():
    fit = r.locfit_raw(SPACE["X"][:, :2], scale=True, deg=1)
    found = {"fit": r.predict(fit, SPACE["new"][:, :2]), "dp": fit.dp[4:8]}
    assert_matches(found, SPACE["tree"], SOLVER)


def test_one_sided_sparse_and_left_out_windows():
    x, new = LINE["x"], LINE["new"]
    found = {
        "left": r.predict(r.locfit("~ left(x, h=2, deg=1)", ev=new)),
        "right": r.predict(r.locfit("~ right(x, h=2, deg=1)", ev=new)),
        "left_out": r.fitted(r.locfit("~ x", deg=1, ev=r.dat(cv=True)))[:20],
        "cv": r.fitted(r.locfit("~ lp(x, nn=0.5, deg=1)"), cv=True)[:20],
        "lcv": r.lcv("~ lp(x, nn=0.5, deg=1)"),
        "aicplot": r.aicplot("~ x", deg=1, alpha=[0.3, 0.6]).values,
        "sparse": np.transpose(
            [r.predict(r.locfit_raw(x, alpha=[0, 1], deg=deg, ev=[-9, 0, 9])) for deg in range(3)]
        ),
    }
    assert_matches(found, {name: LINE[name] for name in found}, SOLVER)


def test_printed_text():
    fit = r.locfit("~ lp(x, nn=0.5, deg=1)", {"x": LINE["x"]})
    assert_matches("\n".join(str(fit).splitlines()[2:]), LINE["print"])
    lines = str(r.summary(fit)).splitlines()
    assert_matches("\n".join(lines[:2] + lines[4:]), LINE["summary"])
    assert_matches(str(r.density_lf(TOOLS["samples"]["normal"], 7, width=2)), TOOLS["printed"])


@pytest.mark.parametrize("name", TOOLS["samples"])
def test_bandwidth_selectors(name):
    x = TOOLS["samples"][name]
    # By default nprpy leaves a far outlier out. With R's range given, it does not.
    limits = {"h1": r.sd(x)} if name == "outlier" else {}
    found = {
        "kdeb": r.kdeb(x, **limits),
        "narrow": r.kdeb(x, 0.6, 0.9),
        "wide": r.kdeb(x, 0.05, 3),
        "exact": r.lscv_exact(x, 0.7),
        "sjpi": r.sjpi(x, [0.1, 0.4, 2]),
    }
    assert_matches(found, TOOLS["selectors"][name], SOLVER)


def test_density_lf():
    x = TOOLS["samples"]["normal"]
    found = {
        "default": r.density_lf(x, 7),
        "rect": r.density_lf(x, 7, "rect", 1.3),
        "tria": r.density_lf(x, 7, "tria", 2, cut=0.2),
        "quadratic": r.density_lf(x, 7, width=2, deg=2),
        "log": r.density_lf(x, 7, width=3, from_=-1, to=1, deg=1, link="log"),
    }
    assert_matches(found, TOOLS["curves"])


def test_lscv_where_the_tails_vanish():
    x, grid = TOOLS["samples"]["normal"], r.lfgrid(40, -5.5, 5)
    found = [r.lscv(x, alpha=[0, 2], deg=deg, kern="gauss", ev=grid) for deg in range(2)]
    assert_matches(np.transpose(found), TOOLS["lscv"], SOLVER)


@pytest.mark.parametrize("deg", [0, 1])
def test_integral_of_the_square_under_the_identity_link(deg):
    x = TOOLS["samples"]["normal"]
    options = {
        "alpha": [0, 2],
        "deg": deg,
        "link": "ident",
        "kern": "gauss",
        "ev": r.lfgrid(30, -3, 3),
    }
    fit = r.locfit_raw(x, **options)
    left_out = (len(x) * r.fitted(fit) - r.fitted(fit, what="infl")) / (len(x) - 1)
    assert_matches(r.lscv(x, **options)[0] + 2 * left_out.mean(), TOOLS["squares"][deg])


def test_lscv_with_more_vertices_than_data():
    x, grid = TOOLS["samples"]["normal"], r.lfgrid(41, -5.5, 5)
    found = r.lscv(x, alpha=[0, 2], deg=1, kern="gauss", ev=grid)
    assert found[0] == pytest.approx(TOOLS["lscv"][0, 1], abs=2e-3)  # on a grid of 40
    assert TOOLS["more_vertices_than_data"][0] < found[0] - 0.2


def test_lscv_adds_both_tails():
    x, (original, mirrored) = TOOLS["samples"]["normal"], TOOLS["default_box"]
    found = r.lscv(x, deg=1)
    assert_matches(r.lscv(-x, deg=1), found)
    assert abs(original[0] - mirrored[0]) > 1e-5
    assert found[0] > max(original[0], mirrored[0])
    assert_matches(found[1], original[1], SOLVER)
