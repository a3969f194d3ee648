"""Dates count days and timestamps seconds, so no call may take one kind for the other."""

import datetime
import pickle

import numpy as np
import pandas as pd
import pytest

import nprpy as r

DAYS = np.arange(60) ** 2 % 41
Y = np.sin(DAYS / 5) + np.cos(np.arange(60))
DATES = np.datetime64("2024-01-01") + DAYS
ENDS = np.datetime64("2024-01-01") + np.array([-1, 42])
STAMPS = ENDS.astype("datetime64[s]")

CALLS = {
    "density from_": lambda x, ends: r.density(x, from_=ends[0]).y,
    "density to": lambda x, ends: r.density(x, to=ends[1]).y,
    "hist": lambda x, ends: r.hist(x, ends, plot=False).density,
    "bkde": lambda x, ends: r.bkde(x, range_x=ends).y,
    "dpik": lambda x, ends: r.dpik(x, range_x=ends),
    "dpih": lambda x, ends: r.dpih(x, range_x=ends),
    "dpill": lambda x, ends: r.dpill(x, Y, range_x=ends),
    "locpoly": lambda x, ends: r.locpoly(x, Y, bandwidth=5, range_x=ends).y,
    "kde2d x": lambda x, ends: r.kde2d(x, Y, lims=[*ends.tolist(), 0, 1]).z,
    "kde2d y": lambda x, ends: r.kde2d(Y, x, lims=[0, 1, *ends.tolist()]).z,
    "bkde2D": lambda x, ends: r.bkde2D({"y": Y, "x": x}, 3, range_x=[[0, 1], ends.tolist()]).fhat,
    "kde xmin": lambda x, ends: r.kde(x, h=3, xmin=ends[0]).estimate,
    "kde xmax": lambda x, ends: r.kde(x, h=3, xmax=ends[1]).estimate,
    "kde eval_points": lambda x, ends: r.kde(x, h=3, eval_points=ends).estimate,
    "kde predict": lambda x, ends: r.predict(r.kde(x, h=3), x=ends),
    "kde stored": lambda x, ends: r.predict(pickle.loads(pickle.dumps(r.kde(x, h=3))), x=ends),
    "kernel_density lower": lambda x, ends: r.fitted(r.kernel_density(x, 3, lower=ends[0])),
    "kernel_density upper": lambda x, ends: r.fitted(r.kernel_density(x, 3, upper=ends[1])),
    "subset": lambda x, ends: r.lm("Y ~ 1", {"x": x, "end": ends[[1] * 60]}, "x < end").y,
    "term": lambda x, ends: r.lm("Y ~ I(end - x)", {"x": x, "end": ends[[1] * 60]}).residuals,
}


@pytest.mark.parametrize("name", CALLS)
def test_places_among_dates_are_dates_and_not_timestamps(name):
    call = CALLS[name]
    np.testing.assert_array_equal(call(DATES, ENDS), call(DATES.astype(float), ENDS.astype(float)))
    with pytest.raises(TypeError, match="holds timestamps, which count seconds"):
        call(DATES, STAMPS)


def test_a_kde_of_timestamps_is_not_read_at_dates():
    fit = r.kde(pd.DataFrame({"when": pd.to_datetime(DATES), "y": Y}), np.diag([1e10, 1]))
    assert r.predict(fit, x={"when": STAMPS, "y": [0, 0]}).min() > 0
    with pytest.raises(TypeError, match="'x' holds dates, which count days"):
        r.predict(fit, x={"when": ENDS, "y": [0, 0]})


@pytest.mark.parametrize("lag", [datetime.timedelta(3), pd.Series([pd.Timedelta(days=3)] * 60)])
def test_a_duration_added_to_dates_counts_days(lag):
    for x, unit in ((DATES, 1), (DATES.astype("datetime64[s]"), 86400)):
        fit = r.lm("I(x + lag) ~ 1", {"x": x, "lag": lag})
        np.testing.assert_array_equal(fit.y, x.astype(float) + 3 * unit)


def test_one_vector_does_not_mix_dates_with_timestamps():
    mixed = [datetime.date(2024, 1, 1), None, datetime.datetime(2024, 1, 2, 12)]
    for x in (mixed, mixed[::-1]):
        with pytest.raises(TypeError, match="'x' mixes dates"):
            r.ecdf(x)
