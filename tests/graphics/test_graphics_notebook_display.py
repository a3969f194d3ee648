"""A notebook's cell that ends in a drawing call shows the plot, and not what R keeps invisible."""

import matplotlib.pyplot as plt
import pytest
from IPython.core.formatters import DisplayFormatter

import nprpy as r

CARS = r.data("cars")


def shown(value):
    return DisplayFormatter().format(value)[0].get("text/plain")


@pytest.mark.parametrize(
    "draw",
    [
        lambda: r.hist(CARS.dist),
        lambda: r.boxplot(CARS.dist),
        lambda: r.plot(r.locfit("dist ~ speed", CARS)),
        lambda: r.plot(r.tree("dist ~ speed", CARS)),
        lambda: r.plot(r.gam("dist ~ s(speed)", data=CARS)),
    ],
)
def test_the_value_of_a_drawing_call_is_not_shown(draw):
    assert shown(draw()) is None


def test_a_histogram_is_shown_if_it_was_not_drawn_or_in_a_later_cell():
    drawn = r.hist(CARS.dist)
    assert "$breaks" in shown(r.hist(CARS.dist, plot=False))
    plt.close("all")
    assert "$breaks" in shown(drawn)
