"""How the kernels' arrays are laid out, and the codes they share with the Python around them."""

from typing import NamedTuple

from nprpy._core.types import Floats, Ints

#: Families and links, by the numbers of ``fit.mi``.
DENSITY, RATE, HAZARD, GAUSSIAN, BINOMIAL, POISSON, GAMMA, GEOMETRIC = 1, 2, 3, 4, 5, 6, 7, 8
IDENTITY, LOG, LOGIT, INVERSE, SQRT, ARCSIN = 3, 4, 5, 6, 7, 8
#: The families without a response.
POINT_PROCESSES = (DENSITY, RATE, HAZARD)
#: The styles of a predictor, by the numbers of ``fit.sty``.
PLAIN, ANGLE, LEFT, RIGHT, CPAR = 1, 4, 5, 6, 7

#: A site is a row of a point's coordinates, its bandwidth, and the row of the table that it leaves
#: out. That may be `NO_ROW`, or `EVERYWHERE` for the global fit, which gives all rows weight 1.
BANDWIDTH, LEFT_OUT = -2, -1
NO_ROW, EVERYWHERE = -1, -2

#: A window is read in chunks that stay in the fastest cache. A chunk has up to twice this many
#: observations, one per column.
CHUNK = 256
CHUNK_WIDTH = 2 * CHUNK + 8
#: The rows of a chunk. Those from `RESPONSE` to `CENSORED` come from the table, in that order.
ONES, CUBE, KERNEL, SPARE, THETA, LIKE, SLOPE, CURVE = 0, 1, 2, 3, 4, 5, 6, 7
RESPONSE, PRIOR, BASE, SATURATED, CENSORED = 8, 9, 10, 11, 12
#: Three weightings of the observations, whose moments are summed together.
FIRST, SECOND, THIRD = 13, 14, 15
#: The first of the d offsets from the site, in bandwidths. Monomials in them follow.
OFFSETS = 16

#: The rows of `Rows.limits`. A side of -1 or 1 keeps only the data on that side of the site.
LOWER, UPPER, SIDE = range(3)

#: How a local fit ended. From `EMPTY` on it has no variance.
FITTED, NOT_CONVERGED, STALLED, OUT_OF_BOUNDS = 0, 1, 2, 3
EMPTY, INFINITE, PERFECT, INFEASIBLE = 4, 5, 6, 7


class Rows(NamedTuple):
    """The data and the weight function, as the kernels read them."""

    #: A column per observation, in order of the first predictor. The rows are the d predictors,
    #: then as many as needed of the rows from `RESPONSE` on.
    table: Floats
    scale: Floats
    limits: Floats | None
    #: The code of the weight function, that again but None for the tricube, and the distance in
    #: bandwidths beyond which it is 0.
    kind: int
    other_kind: int | None
    reach: float
    #: True, or None for a product of one weight function per axis. The compiler then knows which.
    spherical: bool | None


class Likelihood(NamedTuple):
    """A family and its link. What does not apply is None, and is then not compiled."""

    family: int = GAUSSIAN
    #: Which terms serve the family's default link; or else the code of another link.
    squares: bool | None = True
    rates: bool | None = None
    odds: bool | None = None
    other_link: int | None = None
    censored: bool | None = None


class Sums(NamedTuple):
    """Sums over the window of each site, for kernel weights W and basis vectors X.

    An observation has log-likelihood ℓ, with slope g and curvature v.
    """

    #: Σ W v X Xᵀ and Σ W² v X Xᵀ.
    information: Floats
    spread: Floats
    #: Σ W g X, Σ W ℓ and Σ W.
    gradient: Floats
    like: Floats
    mass: Floats


class Plan(NamedTuple):
    """How the kernels build a polynomial basis and its moments."""

    #: For each monomial, an earlier one and the axis that multiplies it.
    steps: Ints
    #: The same for runs. A run is a monomial times 1, u and u² of the first axis, which
    #: multiplies by its cube here.
    runs: Ints
    #: For two monomials, where their product stands: three times its run, plus its place there.
    pairs: Ints
