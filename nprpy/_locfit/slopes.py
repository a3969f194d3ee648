"""How a local fit changes as its window moves."""

import functools

import numpy as np

from nprpy._core.threads import map_blocks
from nprpy._core.types import Floats, Ints
from nprpy._locfit.estimator import LocalFits
from nprpy._locfit.kernels.layout import EVERYWHERE, LEFT_OUT, SLOPE
from nprpy._locfit.kernels.slopes import slope_moments
from nprpy._locfit.regression import Regression


def moving_moments(
    estimator: Regression,
    sites: Floats,
    coefs: Floats | None,
    orders: Ints,
    products: Ints,
    factor_row: int,
) -> Floats:
    """The p × p moments at each site under each weighting; see `slope_moments`."""
    windows, count = estimator.windows, len(products)
    plan, padded = windows.basis.plan, products.take(np.arange(count + -count % 3), 0, mode="clip")
    moments = np.zeros((len(sites), len(padded), 3 * len(plan.runs)))

    def add_up(start: int, stop: int) -> None:
        wanted = sites[start:stop], orders, padded, factor_row, moments[start:stop]
        chunk, _, whole, picked = windows.workspace(len(orders))
        own = None if coefs is None else coefs[start:stop]
        slope_moments(windows.rows, plan, *wanted, chunk, whole, picked, own, estimator.likelihood)

    per_row = 4.0 * len(orders) + 0.3 * count * len(plan.runs)
    map_blocks(add_up, len(sites), cost_each=windows.pass_cost(sites, per_row))
    return moments[:, :count].take(plan.pairs, axis=2)


@functools.cache
def first_orders(d: int) -> Ints:
    """The first derivative along each axis, as `slope_moments` names them."""
    return np.column_stack([np.arange(d), np.full(d, -1)])


def slope_corrections(
    estimator: Regression, sites: Floats, fits: LocalFits, targets: Ints
) -> Floats:
    """What to add to the coefficients ``targets[1:]``, so that they give the true slopes of
    coefficient ``targets[0]`` when the bandwidth is fixed."""
    d, coefs = estimator.windows.d, fits.coefs.copy()
    coefs[:, 0] -= estimator.level
    moved = moving_moments(estimator, sites, coefs, first_orders(d), first_orders(d), SLOPE)
    changes = np.einsum("sk,sjk->sj", fits.inverses[:, targets[0]], moved[:, :, 0])
    corrections = np.zeros(coefs.shape)
    corrections[:, targets[1:]] = changes / estimator.windows.basis.powers[targets[1:]].diagonal()
    corrections[sites[:, LEFT_OUT] == EVERYWHERE] = 0.0
    return corrections
