"""gam away from its data, its frames, and what it tells the users of mgcv."""

import matplotlib.pyplot as plt
import numpy as np
import pytest
from numpy.testing import assert_allclose

import nprpy as r

AIR = r.na_omit(r.data("airquality"))


@pytest.mark.parametrize("terms", ["s(Wind) + lo(Temp)", "lo(Wind, Temp)", "lo(Wind, degree=2)"])
@pytest.mark.parametrize("kind", ["link", "terms"])
def test_standard_errors_at_new_data_extend_those_at_the_data(terms, kind):
    fit = r.gam(f"Ozone ~ {terms}", "poisson", AIR)
    new, old = r.predict(fit, AIR[:9], kind, se_fit=True), r.predict(fit, type=kind, se_fit=True)
    assert_allclose(new.se_fit, old.se_fit[:9], rtol=1e-6)


@pytest.mark.filterwarnings("ignore:.*outside the data")
@pytest.mark.parametrize("term", ["s", "lo"])
def test_standard_errors_grow_beyond_the_data(term):
    fit = r.gam(f"Ozone ~ {term}(Wind)", data=AIR)
    errors = r.predict(fit, {"Wind": [18, 20, 22, 30, np.nan]}, se_fit=True).se_fit
    assert (np.diff(errors[:4]) > 0).all()
    assert np.isnan(errors[4])


def test_far_from_the_data_a_loess_term_is_its_local_fit():
    x = np.linspace(0, 1, 80)
    d, far = {"x": x, "y": np.sin(6 * x)}, {"x": [2.0, 3.0]}
    local = r.loess("y ~ x", d, span=0.5, degree=1, surface="direct")
    with pytest.warns(UserWarning, match="outside the data"):
        values = r.predict(r.gam("y ~ lo(x)", data=d), far)
    # gam replaces the smooth's own line by that of the data.
    smooth = r.fitted(r.loess("y ~ x", d, span=0.5, degree=1))
    line = np.polyval(np.polyfit(x, d["y"] - smooth, 1), far["x"])
    assert_allclose(values, r.predict(local, far) + line, rtol=1e-6)


def test_a_loess_term_rounds_its_neighbours_down():
    x = np.linspace(0, 1, 90) ** 2
    fit = r.gam("y ~ lo(x, span=0.7)", data={"x": x, "y": np.sin(6 * x)})
    fewer = r.loess("y ~ x", {"x": x, "y": x}, span=0.6999, degree=1)  # 90 * 0.7 is just under 63
    assert fit.nl_df[0] + 2 == pytest.approx(fewer.trace_hat)


@pytest.mark.parametrize(
    ("term", "options"),
    [
        ("s(Wind, k=5)", {}),
        ("s(Wind, bs='cr')", {}),
        ("s(Wind, Temp)", {}),
        ("s(Wind)", {"method": "REML"}),
        ("s(Wind)", {"select": True}),
    ],
)
def test_the_arguments_of_mgcv_are_named_as_such(term, options):
    with pytest.raises((TypeError, ValueError), match="gam package's, not mgcv's"):
        r.gam(f"Ozone ~ {term}", data=AIR, **options)


def test_a_colour_leaves_the_error_bands_black():
    ax = plt.subplots()[1]
    r.plot(r.gam("Ozone ~ s(Wind)", data=AIR), se=True, col="white", rugplot=False, ax=ax)
    assert [plt.matplotlib.colors.to_hex(line.get_color()) for line in ax.lines] == [
        "#ffffff",
        "#000000",
        "#000000",
    ]


def test_results_become_frames():
    fit = r.gam("Ozone ~ s(Wind) + Temp", data=AIR)
    table = r.as_data_frame(r.summary(fit))
    assert list(table.index) == ["s(Wind)", "Temp", "Residuals"]
    assert table.loc["s(Wind)", "Npar Df"] == 3
    assert list(r.as_data_frame(r.plot(fit).preplot["s(Wind)"])) == ["Wind", "s(Wind)", "se_y"]


def test_a_backfit_is_updated_with_its_names():
    fit = r.backfit("Ozone ~ Wind + Temp", AIR, lambda x, y: r.smooth_spline(x, y, df=4))
    linear = r.update(fit, smoother=lambda x, y: r.lm("y ~ x", {"x": x, "y": y}))
    frame = r.as_data_frame(linear)
    assert list(frame) == ["Wind", "Temp", "partial for Wind", "partial for Temp", "fit"]
    assert_allclose(frame.fit, r.fitted(r.lm("Ozone ~ Wind + Temp", AIR)), atol=1e-4)
