import math
import pickle

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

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
    doppler,
    draw,
    filter_select,
    irregwd,
    makegrid,
    nlevelsWT,
    plot,
    putD,
    threshold,
    wd,
    wr,
    wst,
)
from nprpy.testing import assert_matches

seeds = st.integers(0, 9999)
wavelets = st.sampled_from(
    [
        (1, "DaubExPhase"),
        (2, "DaubExPhase"),
        (5, "DaubLeAsymm"),
        (10, "DaubLeAsymm"),
        (5, "Coiflets"),
    ]
)
rules = st.sampled_from(["periodic", "symmetric"])


def noise(n, seed=0):
    return np.random.default_rng(seed).normal(size=n)


def naive_details(y, h, bc):
    """D from the defining sums."""
    first, taps, levels = 0, np.arange(len(h)), []
    for _ in range(len(y).bit_length() - 1):
        last, pad = first + len(y) - 1, 2 * len(h)
        padded = np.pad(y, pad, "wrap" if bc == "periodic" else "symmetric")
        k = kd = np.arange(len(y) // 2)
        if bc == "symmetric":
            k = np.arange(math.ceil((first - len(h) + 1) / 2), last // 2 + 1)
            kd = np.arange(math.ceil((first - 1) / 2), (last + len(h) - 2) // 2 + 1)
        levels.append(padded[2 * kd[:, None] + 1 - taps + pad - first] @ (h * (-1) ** (taps + 1)))
        y, first = padded[2 * k[:, None] + taps + pad - first] @ h, k[0]
    return np.concatenate(levels)


@given(seeds, st.integers(1, 12), wavelets, rules)
def test_transform_is_the_defining_sums_and_inverts(seed, levels, wavelet, bc):
    y = noise(2**levels, seed)
    w = wd(y, *wavelet, bc=bc)
    assert_matches(w.D, naive_details(y, w.filter.H, bc))
    assert_matches(wr(w), y)
    assert_matches(wr(w, levels - 1, return_object=True).C, w.C)


@pytest.mark.parametrize("bc", ["periodic", "symmetric"])
def test_long_levels_are_split_without_a_seam(bc):
    y = noise(2**18)
    w = wd(y, 4, bc=bc)
    assert_matches(w.D, naive_details(y, w.filter.H, bc))
    assert_matches(wr(w), y)


@pytest.mark.parametrize("bc", ["periodic", "symmetric"])
@pytest.mark.parametrize("n", [2, 4, 16])
def test_series_shorter_than_the_filter(n, bc):
    w = wd(noise(n), bc=bc)
    assert_matches(w.D, naive_details(noise(n), w.filter.H, bc))
    assert_matches(wr(w), noise(n))


@given(seeds, st.sampled_from([1, 3, 6, 11]), wavelets)
def test_every_shift_is_a_decimated_transform(seed, levels, wavelet):
    y = noise(2**levels, seed)
    station, shifted = wd(y, *wavelet, type="station"), wd(np.roll(y, -seed), *wavelet)
    for level in range(levels):
        every = np.roll(accessD(station, level), -seed)
        assert_matches(every[:: 2 ** (levels - level)], accessD(shifted, level))
    assert_matches(AvBasis(convert(station)), y)


@pytest.mark.parametrize("number", [1, 3, 4])
def test_long_rows_of_shifts_are_split_without_a_seam(number):
    y, wavelet = noise(2**17), (number, "DaubExPhase")
    packets = wst(y, *wavelet)
    for level in (0, 2, 9, 16):
        assert_matches(packets.wp[level, : 2**level], accessD(wd(y, *wavelet), level))
    assert_matches(AvBasis(packets), y)


def test_average_basis_is_cycle_spinning():
    y, cut = noise(32), {"policy": "manual", "value": 0.8, "levels": range(1, 5)}
    spun = [np.roll(wr(threshold(wd(np.roll(y, k), 4), **cut)), -k) for k in range(32)]
    assert_matches(AvBasis(threshold(wst(y, 4), **cut)), np.mean(spun, axis=0))


@given(seeds, st.integers(2, 25), st.sampled_from([2, 16, 256]), wavelets, rules)
def test_variance_factors_are_those_of_the_linear_map(seed, n, size, wavelet, bc):
    t = (np.random.default_rng(seed).random(n) ** 3).round(2)
    columns = [wd(makegrid(t, unit, size).gridy, *wavelet, bc=bc).D for unit in np.eye(n)]
    found = irregwd(makegrid(t, t, size), *wavelet, bc=bc).c
    np.testing.assert_allclose(found, np.square(columns).sum(axis=0), rtol=1e-8, atol=1e-12)


@pytest.mark.parametrize("bc", ["periodic", "symmetric"])
def test_variance_factors_on_a_long_grid(bc):
    t = [0.1, 0.15, 0.6, 0.99]
    columns = [wd(makegrid(t, unit, 2**14).gridy, 4, bc=bc).D for unit in np.eye(4)]
    found = irregwd(makegrid(t, t, 2**14), 4, "DaubLeAsymm", bc).c
    assert_matches(found, np.square(columns).sum(axis=0))


@pytest.mark.parametrize("size", [1, 3, 10, 49, 64])
def test_a_time_on_a_grid_point_is_not_below_it(size):
    grid = np.arange(0.5, size) / size
    t = np.sort(np.r_[0, grid, grid[::3], np.nextafter(grid[::2], 0), np.nextafter(grid[::5], 1)])
    assert makegrid(t, t, size).Gindex.tolist() == (t.searchsorted(grid) - 1).tolist()


def test_doppler_is_its_formula():
    t = np.linspace(0, 1, 200_001)
    formula = np.sqrt(t * (1 - t)) * np.sin(2.1 * np.pi / (t + 0.05))
    np.testing.assert_allclose(doppler(t), formula, rtol=0, atol=1e-14)


@pytest.mark.parametrize(("start", "width"), [(1900, 100), (-1, 2), (0, 1e-3)])
def test_makegrid_spans_times_in_other_units(start, width):
    t, y = np.random.default_rng(1).random((2, 700))
    assert makegrid(t, y).gridt[0] == 0.5 / 1024
    t = start + width * t
    grid = makegrid(t, y)
    assert_matches(grid.gridy, np.interp(grid.gridt, np.sort(t), y[t.argsort()]))
    assert_matches(grid.gridt, t.min() + np.ptp(t) * (np.arange(1024) + 0.5) / 1024)


def test_whole_numbers_project_like_their_neighbours():
    x = np.array([-2.0, 0.0, 0.25, 1.0, 3.0])
    exact, near = denproj(x, J=2, filter_number=4), denproj(x + 1e-9, J=2, filter_number=4)
    assert_matches(exact.coef, np.append(0, near.coef))
    curve = denplot(exact.coef, exact, lims=[-4, 5], n=37)
    assert_matches(curve.y, denplot(exact.coef, exact, lims=[-4 + 1e-9, 5 + 1e-9], n=37).y)


@pytest.mark.parametrize("shift", [0, -50, 1e9])
def test_a_density_integrates_to_one_and_inverts(shift):
    p = denproj(noise(9000) + shift, J=1, filter_number=4)
    assert_matches(denwr(denwd(p)), p.coef)
    curve = denplot(p.coef, p, lims=[shift - 8, shift + 8], n=4097)
    assert_matches(np.trapezoid(curve.y, curve.x), 1)


def test_coiflets_draw_and_project():
    for scaling, area in ((False, 0), (True, 1)):
        curve = draw(2, "Coiflets", plot_it=False, enhance=False, scaling_function=scaling)
        # wavethresh's x axis is stretched by about one part in the resolution.
        areas = np.trapezoid([curve.y, curve.y**2], curve.x)
        assert_matches(areas, [area, 1], 0.005)
    assert_matches(denproj(noise(50), J=2, filter_number=2, family="Coiflets").coef.sum(), 2)


def test_objects_are_detached_and_pickle():
    y = noise(32)
    made = [wd(y), threshold(wst(y)), irregwd(makegrid(np.linspace(0, 1, 32), y))]
    y[:] = 0
    for w in made:
        again = pickle.loads(pickle.dumps(w))
        assert str(again) == str(w)
        assert_matches(accessD(threshold(again), 3), accessD(threshold(w), 3))
        assert accessC(again).all()


def test_small_accessors():
    w = wd(noise(16))
    assert (nlevelsWT(w), nlevelsWT([1, 2]), dof(w)) == (4, 1, 16)
    assert math.isnan(nlevelsWT(range(5)))
    assert_matches(accessD(w, 2, aspect="abs"), np.abs(accessD(w, 2)))
    assert_matches(filter_select(1, "DaubExPhase", constant=2**0.5).H, [0.5, 0.5])
    with pytest.warns(UserWarning, match="NaN"):
        assert np.isnan(doppler(2))


def test_plot_draws_a_spike_per_detail():
    from matplotlib import pyplot

    w = wd(noise(16))
    divisor = plot(w, first_level=2, main="title")[0]
    ax = pyplot.gca()
    for height, row in enumerate(ax.collections, start=1):
        ends = np.array(row.get_segments())
        assert_matches((ends[..., 1] - height).sum(axis=1), accessD(w, 4 - height) / divisor / 2)
    assert ends[:, 0, 0].tolist() == [1.5, 3.5, 5.5, 7.5]
    assert [label.get_text() for label in ax.get_yticklabels()] == ["3", "2"]


def test_other_pictures():
    from matplotlib import pyplot

    plot(wd(np.zeros(2**14)), xlabvals=np.arange(2**14), rhlab=True)
    assert not pyplot.gca().collections
    plot(wst(noise(64)), first_level=3)
    assert len(pyplot.gca().collections) == 4  # three levels, one of them parted
    draw(wd(noise(8), 4), resolution=256)
    curve = draw(4, resolution=256, plot_it=False)
    assert_matches(pyplot.gca().lines[0].get_xydata(), np.column_stack([curve.x, curve.y]))
    DJ_EX(64, plotfn=True)
    assert len(pyplot.gcf().axes) == 4


Y = noise(16)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        *[(lambda n=n: wd(np.ones(n)), "wavelet_regression") for n in (0, 1, 3, 5)],
        (lambda: wd([1, np.nan]), "'data' has missing"),
        (lambda: wd([np.inf, *Y[1:]], bc="symmetric"), "'data' has infinite"),
        (lambda: wst([*Y[1:], np.nan]), "'data' has missing"),
        (lambda: wd([1e308] * 16), "overflows"),
        (lambda: wd(np.ones((4, 4))), "must be a vector"),
        (lambda: wd(Y, 3), "'filter_number' must be 4 to 10"),
        (lambda: wd(Y, family="Haar"), "'family'"),
        (lambda: wd(Y, type="station", bc="symmetric"), "'bc'"),
        (lambda: wr(wd(Y, type="station")), "AvBasis"),
        (lambda: wr(wd(Y), 4), "'start_level'"),
        (lambda: wr(wd(Y), bc="symmetric"), "'bc'"),
        (lambda: convert(wd(Y)), "station"),
        (lambda: accessD(wd(Y), 4), "'level'"),
        (lambda: accessC(wd(Y), -1), "'level'"),
        (lambda: accessD(denwd(denproj(Y - 99, J=0)), 3), "boundary=True"),
        (lambda: putD(wd(Y), 2, [1]), "'v' has length 1"),
        (lambda: makegrid([0.5], [1]), "two points"),
        (lambda: makegrid([0, np.nan], [1, 2]), "'t' has missing"),
        (lambda: makegrid([0, 1], [1, 2], 1e12), "memory"),
        (lambda: irregwd(makegrid([0, 1], [1, 2], 6)), "power of two"),
        (lambda: accessc(irregwd(makegrid([0, 1], [1, 2])), 1), "'level'"),
        (lambda: denproj([], J=1), "empty"),
        (lambda: denproj(Y, J=40), "memory"),
        (lambda: denproj(Y * 1e150, J=1), "too large"),
        (lambda: denplot([1], denproj(Y, J=1), lims=[0, 1]), "unequal lengths"),
        (lambda: draw(resolution=100), "power of two"),
        (lambda: draw(resolution=4), "too small"),
        (lambda: draw(resolution=2**40), "memory"),
        (lambda: DJ_EX(1e12), "memory"),
    ],
)
def test_bad_input(call, message):
    with pytest.raises(ValueError, match=message):
        call()


@pytest.mark.parametrize(
    "function", [wr, threshold, accessC, convert, AvBasis, dof, irregwd, denwd]
)
def test_a_bare_vector_is_not_a_transform(function):
    with pytest.raises(TypeError, match="ndarray"):
        function(Y)
