"""One pass over the window of each site, for least squares and for every likelihood.

An argument that is None switches a step off, and numba then does not compile that step.
"""

from nprpy._core.kernel import REORDER, kernel
from nprpy._core.types import Floats, Ints
from nprpy._locfit.kernels.censoring import censor
from nprpy._locfit.kernels.chunks import (
    add_moments,
    add_polynomial,
    copy_rows,
    pick_rows,
    weigh,
    window_range,
)
from nprpy._locfit.kernels.families import odds_terms, other_terms, rate_terms, square_terms
from nprpy._locfit.kernels.layout import (
    BASE,
    CURVE,
    FIRST,
    GAUSSIAN,
    KERNEL,
    LEFT_OUT,
    LIKE,
    PRIOR,
    RESPONSE,
    SECOND,
    SLOPE,
    THIRD,
    Likelihood,
    Plan,
    Rows,
    Sums,
)


@kernel(inner=True, fastmath=REORDER)
def _weigh_squares(chunk: Floats, count: int) -> tuple[float, float]:
    """The weightings of least squares about 0. Returns Σ W ℓ and Σ W."""
    squares = mass = 0.0
    for i in range(count):
        weight, y = chunk[KERNEL, i], chunk[RESPONSE, i]
        first = weight * chunk[PRIOR, i]
        chunk[FIRST, i], chunk[SECOND, i], chunk[THIRD, i] = first, first * weight, first * y
        squares += first * y * y
        mass += weight
    return -0.5 * squares, mass


@kernel(inner=True, fastmath=REORDER)
def _weigh_terms(chunk: Floats, count: int) -> tuple[float, float]:
    """The weightings of a likelihood. Returns Σ W ℓ and Σ W."""
    like = mass = 0.0
    for i in range(count):
        weight, term = chunk[KERNEL, i], chunk[LIKE, i]
        first = weight * chunk[CURVE, i]
        chunk[FIRST, i], chunk[SECOND, i] = first, first * weight
        chunk[THIRD, i] = weight * chunk[SLOPE, i]
        like += weight * (term if weight > 0 else 0.0)
        mass += weight
    return like, mass


@kernel(inner=True)
def _start_terms(family: int, chunk: Floats, count: int) -> None:
    """Terms whose sums are those of the responses, the prior weights and the weighted base."""
    for i in range(count):
        prior = chunk[PRIOR, i]
        chunk[SLOPE, i] = chunk[RESPONSE, i] * (prior if family == GAUSSIAN else 1.0)
        chunk[CURVE, i], chunk[LIKE, i] = prior, prior * chunk[BASE, i]


@kernel
def row_terms(
    family: int,
    squares: bool | None,
    rates: bool | None,
    odds: bool | None,
    other_link: int | None,
    censored: bool | None,
    chunk: Floats,
    count: int,
) -> None:
    """ℓ, g and v at `THETA`, for the fields of a `Likelihood`."""
    if squares is not None:
        square_terms(chunk, count)
    if rates is not None:
        rate_terms(family, chunk, count)
    if odds is not None:
        odds_terms(family, chunk, count)
    if other_link is not None:
        other_terms(family, other_link, chunk, count)
    if censored is not None:
        censor(family, chunk, count)


@kernel
def window_sums(
    rows: Rows,
    plan: Plan,
    sites: Floats,
    which: Ints,
    sums: Sums,
    chunk: Floats,
    moments: Floats,
    whole: bool | None,
    picked: Ints | None,
    coefs: Floats | None,
    likelihood: Likelihood,
) -> None:
    """Fill in `sums` for the sites `which`, at the local polynomials `coefs`.

    Without `coefs` the sums are those of least squares at 0. If it has no columns they are those
    of `_start_terms`. Windows are either `whole` stretches of the table, or `picked` from them.
    """
    d, pairs = sites.shape[1] - 2, plan.pairs
    for s in which:
        site = sites[s]
        for k in range(moments.shape[1]):
            moments[0, k] = moments[1, k] = moments[2, k] = 0.0
        like, mass = 0.0, 1.0 if site[LEFT_OUT] >= 0 else 0.0
        start, stop = window_range(rows, site)
        while start < stop:
            if whole is not None:
                start, count = copy_rows(rows, site, start, stop, chunk)
            if picked is not None:
                start, count = pick_rows(rows, site, start, stop, chunk, picked)
            weigh(rows, site, chunk, count)
            if coefs is None:
                more_like, more_mass = _weigh_squares(chunk, count)
            if coefs is not None:
                if coefs.shape[1]:
                    add_polynomial(plan.steps, coefs[s], d, chunk, count, BASE)
                    family, squares, rates, odds, other_link, censored = likelihood
                    row_terms(family, squares, rates, odds, other_link, censored, chunk, count)
                else:
                    _start_terms(likelihood.family, chunk, count)
                more_like, more_mass = _weigh_terms(chunk, count)
            add_moments(plan.runs, d, chunk, count, moments)
            like, mass = like + more_like, mass + more_mass
        sums.like[s], sums.mass[s] = like, mass
        for a in range(len(pairs)):
            sums.gradient[s, a] = moments[2, pairs[0, a]]
            for b in range(len(pairs)):
                sums.information[s, a, b] = moments[0, pairs[a, b]]
                sums.spread[s, a, b] = moments[1, pairs[a, b]]
