"""What locfit_simdata draws."""

import matplotlib.pyplot as plt
import numpy as np
import pytest
from matplotlib.colors import to_hex
from matplotlib.text import Text

import nprpy as r
from nprpy.testing import assert_matches

CALL = {"f": lambda x: np.sin(4 * x), "sigma": 0.3, "n": 400, "h": 0.9, "deg": 1}
CALL |= {"xlo": -1, "xhi": 2}


def curves(ax):
    return [line for line in ax.lines if len(line.get_xdata()) == 1000]


def test_the_data_and_both_fits_are_rs(r_output):
    expected = r_output("locfit/simdata")
    r.set_seed(3)
    r.locfit_simdata(**CALL, label="sin(4x)")
    assert_matches(r.runif(1), expected["stream"])
    truth, given, chosen = curves(plt.gca())
    assert_matches(truth.get_ydata(), np.sin(4 * np.linspace(-1, 2, 1000)))
    assert_matches(given.get_ydata()[::37], expected["given"])
    assert_matches(chosen.get_ydata()[::37], expected["chosen"])
    colours = [to_hex(line.get_color()).upper() for line in (truth, given, chosen)]
    assert colours == ["#DF536B", "#61D04F", "#2297E6"]
    assert {text.get_text() for text in plt.gcf().findobj(Text)} >= {
        "sin(4x)",
        "estimate using h = 0.9",
        f"estimate using gcv optimal h =  {round(expected['best'], 3)}",
        "degree= 1  n= 400  sigma= 0.3",
    }


def test_a_constant_is_drawn_on_the_given_axes():
    _, (left, right) = plt.subplots(1, 2)
    r.set_seed(1)
    r.locfit_simdata(**CALL | {"f": lambda x: 2}, ax=left)
    assert set(curves(left)[0].get_ydata()) == {2}
    assert not right.has_data()


@pytest.mark.parametrize(
    ("bad", "error", "message"),
    [
        ({"f": "sin(x)"}, TypeError, "'f' must be a function"),
        ({"f": lambda x: x[:3]}, ValueError, "'f' must return a value for each of 400"),
        ({"f": lambda x: x * np.nan}, ValueError, r"f\(x\)"),
        ({"sigma": -1}, ValueError, "'sigma'"),
        ({"n": 1}, ValueError, "'n'"),
        ({"h": 0}, ValueError, "'h'"),
        ({"deg": 0.5}, ValueError, "'deg'"),
        ({"xhi": -1}, ValueError, "'xhi' must be above -1"),
    ],
)
def test_bad_input_is_named_and_draws_nothing(bad, error, message):
    with pytest.raises(error, match=message):
        r.locfit_simdata(**CALL | bad)
    assert not plt.get_fignums()
