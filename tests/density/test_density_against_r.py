"""The binned estimators and their bandwidths against R's stored output."""

import numpy as np
import pytest

import nprpy as r
from nprpy.testing import assert_matches

pytestmark = pytest.mark.filterwarnings("ignore:minimum occurred", "ignore:the bins")

KERNELS = ["gaussian", "epanechnikov", "rectangular", "triangular", "biweight", "cosine"]


@pytest.fixture(scope="module")
def samples():
    r.set_seed(1)
    drawn = {
        "normal": r.rnorm(90),
        "skewed": r.rexp(700),
        "tied": np.round(r.rnorm(300, 50, 8)),
        "mixed": r.c(r.rnorm(1500), r.rnorm(500, 5, 0.3)),
        "tiny": r.c(0.3, 1.9, 2.2, 7),
    }
    weights = r.runif(90)
    return drawn | {"weights": weights / weights.sum()}


@pytest.mark.parametrize("name", ["normal", "skewed", "tied", "mixed", "tiny"])
def test_bandwidths(r_output, samples, name):
    x = samples[name]
    ours = {
        "nrd0": r.bw_nrd0(x),
        "nrd": r.bw_nrd(x),
        "ucv": r.bw_ucv(x),
        "bcv": r.bw_bcv(x),
        "SJ": r.bw_SJ(x),
        "dpi": r.bw_SJ(x, method="dpi"),
        "coarse": r.bw_ucv(x, nb=150),
        "lower": r.bw_bcv(x, lower=r.sd(x) / 50),
        "upper": r.bw_SJ(x, upper=r.sd(x) / 10),
        "exact": r.bw_SJ(x, nb=5000, tol=1e-9),
    }
    assert_matches(ours, r_output("density/estimates")["bandwidths"][name])


@pytest.mark.parametrize("kernel", [*KERNELS, "optcosine"])
def test_density_kernels(r_output, samples, kernel):
    x = samples["normal"]
    ours = {
        "plain": r.density(x, kernel=kernel, n=16).y,
        "old": r.density(x, kernel=kernel, n=16, old_coords=True, adjust=2).y,
        "width": r.density(x, window=kernel, width=1.7, n=16, cut=0).y,
        "fine": r.density(x, kernel=kernel, n=5000, bw=0.9).y[::333],
        "roughness": r.density(x, kernel=kernel, give_Rkern=True),
    }
    assert_matches(ours, r_output("density/estimates")["kernels"][kernel])


def test_density_options_and_text(r_output, samples):
    x, w, stored = samples["normal"], samples["weights"], r_output("density/estimates")
    gappy = x.copy()
    gappy[[2, 9]] = np.nan
    ours = {
        "weighted": r.density(x, 0.4, weights=w, n=12),
        "rescaled": r.density(gappy, 0.4, weights=w, na_rm=True, n=12),
        "window": r.density(x, from_=-0.5, to=0.2, ext=0, n=12),
        "infinite": r.density(r.c(x, np.inf), "sj-DPI", n=12),
        "single": r.density(3, 1, n=5),
        "point": r.density(x, n=1),
    }
    assert_matches(ours, stored["options"])
    assert_matches(str(r.density(x, bw=0.25, kernel="biweight")), stored["printed"])


@pytest.fixture(scope="module")
def classed():
    r.set_seed(2)
    return {
        "normal": r.rnorm(400),
        "skewed": r.rexp(900, 0.01),
        "tenths": r.sample(40, 200, True) / 10,
        "spike": r.c(r.rep(2, 180), r.rnorm(20)),
        "pair": r.c(-1, 1e6),
    }


@pytest.mark.parametrize("name", ["normal", "skewed", "tenths", "spike", "pair"])
def test_hist_rules(r_output, classed, name):
    for rule, breaks in {"sturges": "St", "scott": "scott", "fd": "FD", "seven": 7}.items():
        right, left = (r.hist(classed[name], breaks, right=s, plot=False) for s in (True, False))
        ours = {"ends": right.breaks[[0, -1]], "right": right.counts, "left": left.counts}
        assert_matches(ours, r_output("density/classes")["rules"][name][rule])


def test_hist_given_breaks_and_text(r_output, classed):
    x, stored = classed["tenths"], r_output("density/classes")
    arguments = {
        "two": {"breaks": [0, 4]},
        "four": {"breaks": [4, 0.1, 0.3, 1.7]},
        "open": {"breaks": r.seq(0, 4, 0.4), "include_lowest": False},
        "left": {"breaks": r.seq(0.1, 4, 0.3), "right": False},
        "sharp": {"breaks": r.seq(0, 4.2, 0.3), "fuzz": 0},
        "endless": {"breaks": [0, 2, np.inf]},
        "by_function": {"breaks": lambda v: r.quantile(v, np.arange(4) / 3)},
        "nclass": {"nclass": 3},
    }
    ours = {name: r.hist(x, plot=False, **given) for name, given in arguments.items()}
    assert_matches(ours | {"constant": r.hist([5, 5], plot=False)}, stored["given"])
    assert_matches(str(r.hist(x, 3, plot=False)), stored["printed"])


def test_ecdf(r_output, classed):
    steps = r.ecdf(classed["tenths"])
    ours = {
        "values": steps([-1, 0.1, 2.05, 4, np.nan]),
        "knots": r.knots(steps),
        "quantiles": r.quantile(steps, [0.1, 0.55]),
        "printed": str(steps),
        "summary": str(r.summary(steps)),
        "short": str(r.ecdf(np.arange(1, 5) / 3)).splitlines()[2],
    }
    assert_matches(ours, r_output("density/classes")["ecdf"])


@pytest.fixture(scope="module")
def smooth():
    r.set_seed(3)
    x, u = r.rgamma(300, 3), r.runif(500, 2, 5)
    y = np.sin(3 * u) + r.rnorm(500, sd=0.3)
    return x, u, y, [r.runif(30 + i) for i in range(1, 121)]


@pytest.mark.parametrize("kernel", ["normal", "box", "epanech", "biweight", "triweight"])
def test_bkde(r_output, smooth, kernel):
    x, inner = smooth[0], {"gridsize": 15, "range_x": (1, 5)}
    ours = {
        "default": r.bkde(x, kernel, gridsize=25).y,
        "dpik": r.dpik(x, kernel=kernel),
        "canonical": r.bkde(x, kernel, True, 0.43, 25).y,
        "dropped": r.bkde(x, kernel, bandwidth=0.61, **inner).y,
        "piled": r.bkde(x, kernel, bandwidth=9.1, truncate=False, **inner).y,
    }
    assert_matches(ours, r_output("density/kernsmooth")["bkde"][kernel])


@pytest.mark.parametrize("scale", ["minim", "stdev", "iqr"])
def test_plug_in_bandwidths(r_output, smooth, scale):
    x = smooth[0]
    ours = {
        "dpik": [r.dpik(x, scale, level) for level in range(6)],
        "dpih": [r.dpih(x, scale, level) for level in range(6)],
        "narrow": r.dpik(x, scale, canonical=True, gridsize=150, range_x=(0.5, 6)),
        "piled": r.dpih(x, scale, range_x=(0.5, 6), truncate=False),
    }
    assert_matches(ours, r_output("density/kernsmooth")["plug_in"][scale])


def test_dpik_bins_the_largest_value_when_r_does(r_output, smooth):
    assert_matches([r.dpik(x) for x in smooth[3]], r_output("density/kernsmooth")["rounding"])


def test_locpoly(r_output, smooth):
    x, u, y, _ = smooth
    arguments = {
        "constant": {"degree": 0, "bandwidth": 0.2},
        "cubic": {"drv": 2, "bandwidth": 0.3},
        "wide": {"degree": 2, "bandwidth": 50},
        "inner": {"bandwidth": 0.2, "range_x": (3, 4)},
        "piled": {"bandwidth": 0.2, "range_x": (3, 4), "truncate": False},
        "varying": {"bandwidth": np.linspace(0.11, 0.5, 31), "bwdisc": 4},
    }
    ours = {name: r.locpoly(u, y, gridsize=31, **given) for name, given in arguments.items()}
    ours["slope"] = r.locpoly(x, drv=1, bandwidth=0.7, gridsize=31)
    counts, sums = [1, 2, 0, 3, 1], [2, 3, 0, 1, 5]
    ours["binned"] = r.locpoly(counts, sums, bandwidth=1, range_x=(0, 4), binned=True)
    assert_matches(ours, r_output("density/kernsmooth")["locpoly"])


def test_dpill(r_output, smooth):
    (x, u, y, _), crash = smooth, r.data("mcycle")
    ours = {
        "default": r.dpill(u - 3, y),
        "blocks": r.dpill(u - 3, y, blockmax=2, trim=0.1),
        "many": r.dpill(u - 3, y, blockmax=9, divisor=60, proptrun=0, gridsize=200),
        "outer": r.dpill(u - 3, y, range_x=(-1, 2)),
        "piled": r.dpill(u - 3, y, range_x=(-0.8, 1.8), truncate=False),
        "skewed": r.dpill(x, np.log(x) + y[:300]),
        "crash": r.dpill(crash.times, crash.accel),
    }
    assert_matches(ours, r_output("density/kernsmooth")["dpill"])


def test_bkde2d(r_output, smooth):
    points = np.c_[smooth[1], smooth[2]]
    ours = {
        "default": r.bkde2D(points, 0.3, (9, 8)),
        "inner": r.bkde2D(points, (0.2, 3), (7, 9), [(3, 4), (-1, 0.5)]),
    }
    assert_matches(ours, r_output("density/kernsmooth")["bkde2D"])


@pytest.fixture(scope="module")
def cloud():
    r.set_seed(4)
    x, w, at = r.matrix(r.rnorm(240), 60), r.runif(60), r.matrix(r.rnorm(24), 6) / 2
    scales = np.array([1, 1.5, 0.8, 1])
    H = 0.3 * 0.5 ** np.abs(np.subtract.outer(range(4), range(4))) * np.outer(scales, scales)
    return x, w, at, lambda d, **options: r.kde(x[:, :d], H[:d, :d], **options)


def test_kde2d(r_output, cloud):
    x, y = cloud[0].T[:2]
    ours = {"default": r.kde2d(x, y, n=7), "given": r.kde2d(x, y, 1.5, (4, 6), (-1, 1, 2, -3))}
    assert_matches(ours, r_output("density/multivariate")["kde2d"])


@pytest.mark.parametrize(("d", "sizes"), [(1, 21), (2, (9, 8)), (3, (6, 5, 4)), (4, (3, 4, 3, 3))])
def test_kde(r_output, cloud, d, sizes):
    _, w, at, fit = cloud
    grid = fit(d, gridsize=sizes)
    ours = {
        "names": r.names(grid),
        "grid": grid.estimate.ravel(order="F"),
        "first": np.ravel(grid.eval_points[0])[0],
        "weighted": fit(d, gridsize=sizes, w=w, supp=2).estimate.ravel(order="F"),
        "points": fit(d, eval_points=at[:, :d], w=w).estimate,
    }
    assert_matches(ours, r_output("density/multivariate")["kde"][f"d{d}"])


def test_kde_corners_and_interpolation(r_output, cloud):
    (_, _, at, fit), stored = cloud, r_output("density/multivariate")
    assert_matches(
        fit(2, gridsize=(5, 6), xmin=(-1, -1), xmax=(0.5, 1)).estimate, stored["corners"]
    )
    for d in (1, 2, 3):
        grid = fit(d)
        ours = {"predict": r.predict(grid, x=at[:, :d]), "cont": grid.cont[[0, 24, 49, 98]]}
        assert_matches(ours, stored["interpolated"][f"d{d}"])


def test_helpers(r_output):
    r.set_seed(3)
    x, z = r.rnorm(80), r.runif(80)
    view = r.matrix(
        [0.9, 0.4, 0, -0.2, -0.1, 0.3, 0.8, 0.1, 0.3, -0.7, 0.4, -2, -0.3, 0.7, -0.4, 3], 4
    )
    actual = {
        "bandwidth_nrd": r.bandwidth_nrd(x),
        "trans3d": r.trans3d(x[:5], z[:5], r.seq(5) / 10, view),
        "example_1": r.example_1(),
        "lscvplot": r.lscvplot(
            "~ x",
            alpha=r.cbind(0, [1.8, 2, 2.5]),
            deg=0,
            kern="gauss",
            ev=r.lfgrid(60, ll=-5, ur=5),
        ),
        "lfmarg": r.lfmarg(r.locfit("~ x + z"), m=[4, 3]),
    }
    assert_matches(actual, r_output("density/helpers"))
