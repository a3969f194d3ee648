"""Wavelets on the interval, SURE for irregular designs, and the chirp and the claw."""

import numpy as np
import pytest

import nprpy as r
from nprpy.testing import assert_matches


@pytest.fixture
def expected(r_output):
    return r_output("wavelets/interval")


def thin(values):
    return values[np.unique(np.linspace(1, len(values), 24).round().astype(int)) - 1]


def test_interval_transforms_match_r(expected):
    for row, wanted in zip(expected["settings"], expected["transforms"], strict=True):
        n, number, scale, precond = map(int, row)
        w = r.wd(expected["y"][:n], number, bc="interval", min_scale=scale, precond=bool(precond))
        finest = r.accessD(w, w.nlevels - 1)
        kept = r.threshold(w, range(max(3, scale), w.nlevels), policy="universal")
        found = {
            "ends": np.append(finest[:8], finest[-8:]),
            "coarse": w.transformed_vector[:16],
            "used": w.filters_used,
            "C": r.accessC(w, scale)[:8],
            "fit": thin(r.wr(kept)),
        }
        # R's tables of edge filters are orthogonal only to 5e-9 for 7, and to 3e-6 for 8.
        assert_matches(found, wanted, tol={7: 1e-7, 8: 2e-5}.get(number, 1e-8))


def test_policies_on_the_interval_match_r(expected):
    w = r.wd(expected["y"], 4, bc="interval")
    for policy, wanted in expected["policies"].items():
        assert_matches(thin(r.wr(r.threshold(w, policy=policy))), wanted)


@pytest.mark.parametrize("number", range(1, 9))
def test_the_interval_transform_is_exact(number):
    y = np.random.default_rng(number).normal(size=8192)
    for n, scale in [(2, 0), (16, 1), (128, 0), (256, 7), (512, 0), (2048, 8), (8192, 0)]:
        assert_matches(r.wr(r.wd(y[:n], number, bc="interval", min_scale=scale)), y[:n], tol=1e-10)
    plain = r.wd(y, number, bc="interval", precond=False).transformed_vector
    assert_matches(plain @ plain, y @ y, tol=1e-10)
    power = r.wd(np.linspace(-0.5, 1, 512) ** (number - 1), number, bc="interval", min_scale=5)
    assert np.abs(power.transformed_vector[32:]).max() < 1e-8


def test_an_interval_transform_names_what_it_lacks():
    y = np.arange(64.0) ** 2
    with pytest.raises(ValueError, match="1 to 8"):
        r.wd(y, bc="interval")
    w = r.wd(y, 2, bc="interval", min_scale=4)
    for call in (lambda: r.accessD(w, 3), lambda: r.accessC(w), lambda: r.threshold(w)):
        with pytest.raises(ValueError, match="min_scale"):
            call()
    assert r.dof(r.nullevels(w, [4, 5])) == 16
    assert len(r.plot(w)) == 2
    assert r.as_data_frame(w).level.unique().tolist() == [5, 4]
    assert "Preconditioning is ON" in str(w)


def test_irregular_sure_matches_r(expected):
    for seed, wanted in enumerate(expected["sure"], 1):
        r.set_seed(seed)
        t = r.runif(n := (40, 100, 300)[seed % 3])
        w = r.irregwd(r.makegrid(t, seed % 4 * r.doppler(t) + r.rnorm(n, sd=0.15)), seed % 5 + 1)
        sure = {"policy": "sure", "type": "soft"}
        found = {
            "cut": r.threshold(w, return_threshold=True, **sure),
            "fit": thin(r.wr(r.threshold(w, dev=r.madmad, **sure))),
            "forced": thin(r.wr(r.threshold(w, [4, 5], force_sure=True, **sure))),
        }
        assert_matches(found, wanted)


def test_irregular_sure_is_universal_for_sparse_data():
    w = r.irregwd(
        r.makegrid((np.arange(256) + 0.5) / 256, np.random.default_rng(1).normal(size=256))
    )
    by_sure, universal = (r.threshold(w, type="soft", policy=p) for p in ("sure", "universal"))
    assert_matches(by_sure.D, universal.D)


def test_the_claw_and_the_chirp_match_r(expected):
    r.set_seed(4)
    claw = {"draws": r.rclaw(60), "after": r.runif(1), "density": r.dclaw(r.seq(-3, 3, by=0.15))}
    assert_matches(claw, expected["claw"])
    assert_matches({"odd": r.simchirp(7), "even": r.simchirp(32)}, expected["chirp"])
