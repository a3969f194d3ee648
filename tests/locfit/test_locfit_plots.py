"""What the plots of local fits draw."""

import matplotlib.pyplot as plt
import numpy as np
import pytest
from numpy.testing import assert_allclose

import nprpy as r

ENGINE = r.data("ethanol")


def curves():
    return [line.get_xydata().T for line in plt.gca().lines if line.get_linestyle() != "None"]


def test_a_band_is_the_inverse_link_of_the_limits():
    fit = r.update(r.locfit("NOx ~ E", ENGINE, family="qgamma"), crit=3)
    r.plot(fit, band="global", get_data=True, col=2, main="Emissions")
    (x, middle), (_, lower), (_, upper) = curves()
    expected = r.predict(fit, x, se_fit=True)
    assert (len(x), x[0], x[-1]) == (100, ENGINE.E.min(), ENGINE.E.max())
    assert_allclose(
        [lower, middle, upper], expected.fit * np.exp(np.outer([-3, 0, 3], expected.se_fit))
    )
    assert (plt.gca().get_xlabel(), plt.gca().get_ylabel()) == ("E", "NOx")
    assert plt.gca().get_ylim()[1] >= max(upper.max(), ENGINE.NOx.max())


def test_lines_add_to_a_panel():
    fit = r.locfit("NOx ~ E", ENGINE)
    r.plot(ENGINE.E, ENGINE.NOx)
    r.lines(fit, m=7, lty=2)
    r.lines(r.preplot(fit, [1.0, 0.7]))
    r.lines(r.scb("NOx ~ lp(E, h=0.2)", ENGINE))
    r.points(fit)
    assert [len(x) for x, _ in curves()] == [7, 2, 20, 20, 20]
    assert_allclose(curves()[1], [[0.7, 1], r.predict(fit, [0.7, 1])])


def test_a_fit_at_the_data_is_drawn_through_them():
    fit = r.locfit("NOx ~ E", ENGINE, ev=r.dat())
    r.plot(fit)
    assert_allclose(curves()[0], [np.sort(ENGINE.E), r.fitted(fit)[np.argsort(ENGINE.E)]])


def test_an_image_has_the_first_predictor_across():
    fit = r.locfit("NOx ~ lp(E, C, scale=TRUE)", ENGINE)
    drawn = r.plot(fit, type="image", m=[5, 4])
    assert_allclose(drawn.fit, r.predict(fit, r.lfmarg(fit, [5, 4])))
    assert (plt.gca().get_xlabel(), plt.gca().get_ylabel()) == ("E", "C")
    assert plt.gca().get_xlim()[1] < 2 < plt.gca().get_ylim()[0]


@pytest.mark.parametrize("kind", ["contour", "persp"])
def test_surfaces_are_drawn(kind):
    r.plot(r.locfit("NOx ~ lp(E, C, scale=TRUE)", ENGINE), type=kind, m=12)
    assert plt.gca().collections


def test_panels_hold_the_other_predictors_fixed():
    fit = r.locfit("NOx ~ lp(E, C, scale=TRUE)", ENGINE)
    r.plot(fit, pv="E", tv="C", mtv=4, m=9)
    panels = plt.gcf().axes
    assert [panel.get_title() for panel in panels] == ["C = 7.5", "C = 11", "C = 14.5", "C = 18"]
    x, heights = panels[1].lines[0].get_xydata().T
    assert_allclose(heights, r.predict(fit, {"E": x, "C": [11]}))


def test_a_criterion_is_drawn_against_its_degrees_of_freedom():
    scores = r.gcvplot("NOx ~ E", ENGINE, alpha=[0.3, 0.5, 0.7])
    r.plot(scores, type="l")
    assert_allclose(curves()[0], [scores.df, scores.values])
    assert (plt.gca().get_xlabel(), plt.gca().get_ylabel()) == ("Fitted DF", "GCV")


def test_vertices_are_numbered():
    fit = r.locfit("NOx ~ lp(E, C, scale=TRUE)", ENGINE)
    r.plot(r.lfeval(fit), txt=True)
    assert [label.get_text() for label in plt.gca().texts] == list(map(str, range(fit.nvc["nv"])))


def test_several_critical_values_draw_the_curve_but_no_band():
    fit = r.locfit("dist ~ speed", r.data("cars"))
    fit = r.update(fit, crit=r.crit(fit, cov=[0.9, 0.95]))
    assert r.plot(fit).fit.shape == (100,)
    with pytest.raises(ValueError, match="one critical value"):
        r.plot(fit, band="global")
