import numpy as np
import pytest

from nprpy import (
    DJ_EX,
    AvBasis,
    accessC,
    accessc,
    accessD,
    convert,
    denplot,
    denproj,
    denwd,
    denwr,
    dof,
    draw,
    filter_select,
    irregwd,
    madmad,
    makegrid,
    nullevels,
    plot,
    putC,
    putD,
    rnorm,
    runif,
    set_seed,
    threshold,
    var,
    wd,
    wr,
    wst,
)
from nprpy.testing import assert_matches

OPTIONS = {
    "default": {},
    "sure": {"policy": "sure", "levels": [6, 7]},
    "universal": {"policy": "universal", "type": "hard"},
    "by_level": {"policy": "universal", "by_level": True},
    "var": {"policy": "LSuniversal", "dev": var, "levels": [2, 5, 7]},
    "manual": {"policy": "manual", "value": range(1, 6)},
    "boundary": {"policy": "universal", "boundary": True},
    "forced": {"policy": "sure", "force_sure": True, "levels": 7},
    "probability": {"policy": "probability", "value": 0.8},
    "quantiles": {"policy": "probability", "value": [0.5, 0.9], "levels": [6, 7], "by_level": True},
    "mannum": {"policy": "mannum", "value": 30},
    "fdr": {"policy": "fdr", "Q": 0.1},
    "fdr_boundary": {"policy": "fdr", "boundary": True, "levels": range(2, 6)},
    "bayes": {"policy": "BayesThresh"},
    "bayes_levels": {
        "policy": "BayesThresh",
        "levels": range(2, 7),
        "alpha": 1,
        "beta": 0.5,
        "dev": var,
    },
    "bayes_chance": {"policy": "BayesThresh", "C2": 3},
    "bayes_given": {"policy": "BayesThresh", "C1": 900, "C2": 20},
    "cv": {"policy": "cv"},
    "cv_hard": {"policy": "cv", "type": "hard", "levels": range(2, 8), "cvtol": 0.001},
}


def thin(values, count=12):
    return values[np.linspace(1, len(values), count).round().astype(int) - 1]


def each_filter(recorded):
    for name, expected in recorded.items():
        family, number = name.split()
        yield int(number), family, expected


@pytest.fixture
def walk():
    set_seed(3)
    return np.cumsum(rnorm(64))


@pytest.fixture
def bumps():
    set_seed(4)
    return DJ_EX(256, rsnr=3, noisy=True).bumps


def test_every_filter(r_output, walk):
    for number, family, expected in each_filter(r_output("wavelets/transforms")["periodic"]):
        found = {"D": thin(wd(walk, number, family).D), "name": filter_select(number, family).name}
        # R's table of Coiflets has five to seven correct digits.
        assert_matches(found, expected, 1e-4 if family == "Coiflets" else 1e-8)


def test_symmetric_boundary(r_output, walk):
    for number, family, expected in each_filter(r_output("wavelets/transforms")["symmetric"]):
        w = wd(walk, number, family, bc="symmetric")
        found = {"C": thin(w.C), "D": thin(w.D), "table": w.fl_dbase, "dof": dof(w)}
        found["coarse"] = thin(wr(nullevels(w, [3, 4, 5])))
        found["restarted"] = thin(wr(putC(w, 2, [1, 2, 3, 4]), start_level=2))
        assert_matches(found, expected)


def test_non_decimated_transforms(r_output, walk):
    for number, family, expected in each_filter(r_output("wavelets/transforms")["stationary"]):
        w, s = wd(walk, number, family, "station"), wst(walk, number, family)
        found = {"C": thin(w.C), "D": thin(w.D), "table": w.fl_dbase}
        found |= {"packets": thin(accessD(s, 2)), "smooths": thin(accessC(s, 3))}
        found["average"] = thin(AvBasis(putD(nullevels(s, 5), 2, value=range(1, 65))))
        assert_matches(found, expected)
        np.testing.assert_array_equal(s.wp[[2, 6]], [accessD(s, 2), walk])
        np.testing.assert_array_equal(s.Carray[3], accessC(s, 3))


def test_positions_text_and_signals(r_output, walk):
    r, w = r_output("wavelets/transforms"), wd(walk, 3, "DaubExPhase", bc="symmetric")
    assert_matches([*putD(w, 2, index=True), *putC(w, 2, index=True)], r["positions"])
    assert_matches(thin(wr(wd(walk), filter_number=4)), r["other_filter"])
    signals = DJ_EX(200, 3, 2, True)
    assert_matches({name: thin(signals[name]) for name in r["signals"]}, r["signals"])
    for name, transform in (("wd", w), ("wst", wst(walk, 4))):
        lines = [line for line in str(transform).splitlines() if transform.date not in line]
        assert_matches(lines, r["text"][name])
    divisors = {how: plot(w, scaling=how, first_level=1) for how in r["divisors"]}
    assert_matches(divisors, r["divisors"])


def test_pictures(r_output):
    for number, family, expected in each_filter(r_output("wavelets/transforms")["pictures"]):
        curves = {
            "wavelet": draw(number, family, 1024, plot_it=False),
            "whole": draw(number, family, 256, plot_it=False, enhance=False),
            "scaling": draw(number, family, 512, plot_it=False, scaling_function=True),
        }
        found = {k: {"n": len(p.x), "x": p.x[[0, -1]], "y": thin(p.y)} for k, p in curves.items()}
        assert_matches(found, expected)


@pytest.mark.parametrize("kind", ["periodic", "symmetric", "station", "packets"])
def test_policies(r_output, bumps, kind):
    transform = {
        "periodic": wd(bumps, 4),
        "symmetric": wd(bumps, 2, "DaubExPhase", bc="symmetric"),
        "station": wd(bumps, 4, type="station"),
        "packets": wst(bumps, 4),
    }[kind]
    expected, found = r_output("wavelets/thresholds")["grid"][kind], {}
    for option in expected:
        result = threshold(transform, **OPTIONS[option])
        result = convert(result) if kind == "packets" else result
        fit = AvBasis(convert(result)) if result.type == "station" else wr(result)
        found[option] = {"size": np.abs(result.D).sum(), "fit": thin(fit, 16)[[2, 6, 12]]}
    assert_matches(found, expected)


def test_thresholds_by_level(r_output, bumps):
    r, each = r_output("wavelets/thresholds"), {"by_level": True, "return_threshold": True}
    assert_matches(threshold(wst(bumps, 4), policy="sure", **each), r["packets_sure_by_level"])
    assert_matches(threshold(wd(bumps, 4), [6, 7], policy="fdr", **each), r["fdr_by_level"])


def test_sure_by_level_is_in_the_units_of_the_data(r_output, bumps):
    w = wd(bumps, 4)
    cuts = threshold(w, by_level=True, return_threshold=True)
    assert_matches(cuts / madmad(w.D[:-7]) ** 0.5, r_output("wavelets/thresholds")["sure_by_level"])


@pytest.fixture
def scattered():
    set_seed(5)
    t = np.concatenate([runif(30, 0.05, 0.4), runif(20, 0.7, 0.9)])
    return t, 4 * np.sin(7 * t) + rnorm(50, sd=0.3), rnorm(80)


def test_irregular_designs(r_output, scattered):
    r, (t, y, _) = r_output("wavelets/irregular"), scattered
    grid = makegrid(t, y)
    assert_matches(grid, r["grid"])
    fits = {
        "default": irregwd(grid),
        "long": irregwd(grid, 8, "DaubLeAsymm"),
        "symmetric": irregwd(grid, 3, bc="symmetric"),
        "fine": irregwd(makegrid(t, y, 256), 1),
    }
    found = {}
    for name, w in fits.items():
        shrunk = {
            "hard": threshold(w),
            "soft": threshold(w, range(2, 6), "soft", "LSuniversal", dev=madmad),
            "manual": threshold(w, policy="manual", value=1.5),
        }
        found[name] = {key: thin(wr(result), 20) for key, result in shrunk.items()}
        found[name] |= {"c": thin(w.c, 20), "level": accessc(w, 2)}
        found[name]["multiple"] = threshold(w, return_threshold=True)
    assert_matches(found, r["fits"])
    assert_matches(plot(fits["default"]), r["divisors"])


@pytest.mark.parametrize(
    ("name", "options"),
    [
        ("default", {"J": 2}),
        ("haar", {"J": 3, "filter_number": 1, "family": "DaubExPhase"}),
        ("rough", {"tau": 1.3, "J": 1, "filter_number": 2, "family": "DaubExPhase", "nT": 7}),
        ("precise", {"J": 2, "filter_number": 4, "nT": 33}),
    ],
)
def test_densities(r_output, scattered, name, options):
    p = denproj(scattered[2], **options)
    w = denwd(p)
    kept = threshold(w, w.nlevels - 1, policy="universal", boundary=True)
    found = {"coef": thin(p.coef, 20), "klim": p.klim, "D": thin(w.D, 20), "table": w.fl_dbase}
    found["y"] = denplot(denwr(kept), p, lims=[-1.13, 1.7], n=9).y
    assert_matches(found, r_output("wavelets/irregular")["densities"][name])
