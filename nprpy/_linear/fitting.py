"""Weighted least squares, and the Fisher scoring that iterates it.

Of two aliased columns the later is dropped, as in R. Scoring follows ``glm.fit`` step for step,
because R's digits depend on where it stops.
"""

import contextlib
import math
from collections.abc import Callable
from typing import NamedTuple

import numpy as np
import scipy

from nprpy._core.checks import for_kernel, integer, number
from nprpy._core.limits import require_time
from nprpy._core.result import Record, Result
from nprpy._core.signature import r_call
from nprpy._core.threads import interruptibly, map_blocks
from nprpy._core.types import Floats, Ints
from nprpy._linear.families import Family, Response
from nprpy._linear.kernels import LAWS, LINKS, add_products, linearise_rows, solve_normal_equations
from nprpy._numerics.linear_algebra import serial_product

_CHUNK_CELLS = 2**16
_TILE = 512
#: BLAS leaves the QR of so many numbers on the calling thread.
_QR_CELLS = 8000
#: With more columns than this, BLAS sums their products faster than the kernel does.
_MOST_NARROW = 48
_UNWEIGHTED = np.empty(0)
# Below this share of a column's norm, its spread may be no more than rounding error.
_ROUNDING = 1e-11
# A column with this share of its spread to itself is far from a combination of the others.
_OWN_SPREAD = 1e-3
_ROW_COST = 25
# Scoring has gone astray if it ends above the least deviance that it met by this share.
_OVERSHOOT = 1e-6
# Halved steps are short, so they get this multiple of `maxit`.
_PATIENCE = 8


class LeastSquares(Record):
    """A solved problem, through the factor R of √W·X = QR on the columns that are kept."""

    #: NaN for an aliased column.
    coefficients: Floats
    kept: Ints
    factor: Floats
    #: Qᵀ√W·z, one for each kept column. Their squares are the sequential sums of squares.
    effects: Floats

    @property
    def rank(self) -> int:
        return len(self.kept)

    def combine(self, x: Floats) -> Floats:
        """Xβ, in which an aliased column counts for nothing."""
        if len(self.kept) == len(self.coefficients):
            return _by_chunks(lambda rows: rows @ self.coefficients, x, 0.4)
        return _by_chunks(lambda rows: rows[:, self.kept] @ self.coefficients[self.kept], x, 1)

    def inverse_factor(self) -> Floats:
        """R⁻¹, so that (XᵀWX)⁻¹ is R⁻¹R⁻ᵀ."""
        return scipy.linalg.lapack.dtrtri(self.factor)[0] if self.rank else self.factor

    def covariance(self) -> Floats:
        """(XᵀWX)⁻¹."""
        inverse = self.inverse_factor()
        return inverse @ inverse.T

    def whiten(self, x: Floats) -> Floats:
        """XR⁻¹, in which the columns are orthonormal under the weights."""
        columns = x if self.rank == x.shape[1] else x[:, self.kept]
        return (self.inverse_factor().T @ columns.T).T

    def variances(self, x: Floats) -> Floats:
        """The unscaled variance of the prediction at each row."""
        inverse = self.inverse_factor().T

        def squared_norms(rows: Floats) -> Floats:
            columns = rows.T if self.rank == x.shape[1] else rows.T[self.kept]
            whitened = serial_product(inverse, columns)
            return np.asarray(np.einsum("ij,ij->j", whitened, whitened))

        return _by_chunks(squared_norms, x, 1 + self.rank / 15)


def _by_chunks(function: Callable[[Floats], Floats], x: Floats, cost_per_cell: float) -> Floats:
    """A value for each row, from pieces of `x` that stay in the cache and on our own threads."""
    if x.size <= _CHUNK_CELLS:
        return function(x)
    out, chunk = np.empty(len(x)), max(_CHUNK_CELLS // x.shape[1], 64)

    def fill(start: int, stop: int) -> None:
        for first in range(start, stop, chunk):
            last = min(first + chunk, stop)
            out[first:last] = function(x[first:last])

    map_blocks(fill, len(x), cost_each=cost_per_cell * x.shape[1])
    return out


def least_squares(x: Floats, z: Floats, weights: Floats | None, tol: float = 1e-7) -> LeastSquares:
    """Regress `z` on the columns of `x`, which is best stored by column.

    A column is aliased if less than `tol` of its norm is orthogonal to those kept before it.
    Beside an intercept, one that fails this test only by lying far from zero is kept.
    """
    n, p = x.shape
    require_time(0.1 * n * p * min(n, p), "a fit with so many columns", "use fewer terms")
    coefficients = np.empty(p)
    lower = _gram_matrix(x, z, weights) if 0 < p <= n else None
    if lower is not None and solve_normal_equations(lower, np.empty((2, p + 1)), coefficients):
        kept, upper = np.arange(p), lower.T[:p]
    else:  # QR is several times as slow, but keeps its digits where columns are nearly collinear
        has_intercept = bool(p and (x[:, 0] == 1).all())
        upper, kept = _drop_aliased(_triangle(x, z, weights), tol, has_intercept)
        coefficients[:] = np.nan
        if len(kept):
            coefficients[kept] = scipy.linalg.lapack.dtrtrs(upper[:, :-1], upper[:, -1])[0]
    return LeastSquares(
        coefficients=coefficients, kept=kept, factor=upper[:, :-1], effects=upper[:, -1]
    )


def _weighted(x: Floats, z: Floats, weights: Floats | None, start: int, stop: int) -> Floats:
    """√W·[X z] for some rows, transposed."""
    root = 1.0 if weights is None else np.sqrt(weights[start:stop])
    block = np.empty((x.shape[1] + 1, stop - start))
    np.multiply(x[start:stop].T, root, out=block[:-1])
    np.multiply(z[start:stop], root, out=block[-1])
    return block


def _gram_matrix(x: Floats, z: Floats, weights: Floats | None) -> Floats:
    """[X z]ᵀW[X z], of which only the lower triangle counts."""
    n, p = x.shape

    def narrow(start: int, stop: int) -> Floats:
        total = np.zeros((p + 1, p + 1))
        add_products(columns, response, masses, start, stop, np.empty(_TILE), total)
        return total

    def wide(start: int, stop: int) -> Floats:
        total = np.zeros((p + 1, p + 1))
        with np.errstate(all="ignore"):
            for first in range(start, stop, 2 * _TILE):
                block = _weighted(x, z, weights, first, min(first + 2 * _TILE, stop))
                total += block @ block.T
        return total

    columns, response = for_kernel(x.T), for_kernel(z)
    masses = _UNWEIGHTED if weights is None else for_kernel(weights)
    products = narrow if p <= _MOST_NARROW else wide
    first, *others = map_blocks(products, n, cost_each=p + 2)
    return sum(others, first)


def _triangle(x: Floats, z: Floats, weights: Floats | None) -> Floats:
    """R of √W·[X z] = QR. That of a narrow design comes from those of its pieces, stacked."""
    n, width = len(x), x.shape[1] + 1
    height = _QR_CELLS // width

    def shorten(rows: Floats) -> Floats:
        while width <= _MOST_NARROW and len(rows) > height:
            whole = len(rows) - len(rows) % height
            pieces = np.linalg.qr(rows[:whole].reshape(-1, height, width), mode="r")
            rows = np.concatenate([np.reshape(pieces, (-1, width)), rows[whole:]])
        return rows

    parts = map_blocks(
        lambda a, b: shorten(_weighted(x, z, weights, a, b).T), n, cost_each=width**2
    )
    rows = shorten(np.concatenate(parts))
    return np.asarray(interruptibly(lambda: np.linalg.qr(rows, mode="r"), cost=0.2 * n * width**2))


def _drop_aliased(upper: Floats, tol: float, has_intercept: bool) -> tuple[Floats, Ints]:
    """Triangularise [R Qᵀz] again, passing over each aliased column."""
    sizes = np.abs(upper).max(axis=0)
    sizes[sizes == 0] = 1.0
    upper = upper / sizes
    norms = np.linalg.norm(upper, axis=0)
    least = tol * norms
    if has_intercept:
        spreads = np.linalg.norm(upper[1:], axis=0)
        least = np.minimum(least, np.maximum(_OWN_SPREAD * spreads, _ROUNDING * norms))
    kept: list[int] = []
    for j in range(upper.shape[1] - 1):
        rest = upper[len(kept) : j + 1, j:]
        length = np.linalg.norm(rest[:, 0])
        if length <= least[j]:
            continue
        if len(rest) > 1:
            mirror = rest[:, 0].copy()
            mirror[0] += np.copysign(length, mirror[0])
            rest -= np.outer(mirror, 2 * (mirror @ rest) / (mirror @ mirror))
        kept.append(j)
    return np.triu((upper * sizes)[: len(kept), [*kept, -1]]), np.array(kept, dtype=np.int64)


class GlmControl(Result):
    """When scoring stops."""

    epsilon: float
    maxit: int


@r_call("stats::glm.control", lacks={"trace": False})
def glm_control(epsilon: float = 1e-8, maxit: int = 25) -> GlmControl:
    """The stopping rule of `glm`, as R's ``glm.control``.

    Parameters
    ----------
    epsilon : float
        Scoring stops when the deviance D changes by less than ``epsilon * (abs(D) + 0.1)``.
    maxit : int
        The most steps.

    Returns
    -------
    GlmControl
    """
    return GlmControl(
        epsilon=number(epsilon, "epsilon", above=0), maxit=integer(maxit, "maxit", at_least=1)
    )


class Working(NamedTuple):
    """The linearised problem at one value of the linear predictor."""

    eta: Floats
    mu: Floats
    residuals: Floats
    weights: Floats
    #: NaN if a mean is out of range.
    deviance: float


def linearise(family: Family, response: Response, eta: Floats) -> Working:
    out = np.empty((3, len(eta)))
    law, link = LAWS.index(family.law), LINKS.index(family.link)
    y, prior = for_kernel(response.y), for_kernel(response.weights)
    parts = map_blocks(
        lambda start, stop: linearise_rows(law, link, y, prior, eta, start, stop, out),
        len(eta),
        cost_each=_ROW_COST,
    )
    return Working(eta, out[0], out[1], out[2], sum(parts))


class NoValidStart(ValueError):
    """Scoring found no coefficients that keep every mean in range."""


class Scored(NamedTuple):
    solution: LeastSquares
    final: Working
    #: The working weights that went into the last step, on which R bases standard errors.
    weights: Floats
    steps: int
    converged: bool
    #: Whether the last step was cut short to keep the means in range.
    boundary: bool


def score(
    x: Floats,
    response: Response,
    offset: Floats | None,
    family: Family,
    control: GlmControl,
    start: Floats | None = None,
) -> Scored:
    """Maximise the likelihood by iteratively reweighted least squares.

    Full steps can cycle, or overshoot and stall far from the maximum. Scoring then goes back to its
    best point, and halves every step that raises the deviance (Marschner, 2011).
    """
    problem = x, response, offset, family
    scored, best, least = _iterate(*problem, control, start, descends=False)
    if scored.final.deviance - least <= _OVERSHOOT * (abs(least) + 0.1):
        return scored
    patient = control._replace(maxit=_PATIENCE * control.maxit)
    again = _iterate(*problem, patient, np.nan_to_num(best), descends=True)[0]
    return again._replace(steps=scored.steps + again.steps)


def _iterate(
    x: Floats,
    response: Response,
    offset: Floats | None,
    family: Family,
    control: GlmControl,
    start: Floats | None,
    descends: bool,
) -> tuple[Scored, Floats, float]:
    """Where scoring ends; and the coefficients with the least deviance on the way, with that."""

    def shifted(eta: Floats) -> Floats:
        return eta if offset is None else eta + offset

    with np.errstate(all="ignore"):
        eta = family._starting_predictor(response) if start is None else shifted(x @ start)
    current = linearise(family, response, eta)
    if not (math.isfinite(current.deviance) and np.isfinite(eta).all()):
        raise NoValidStart(
            f"the starting values are not valid for the {family.link} link; give 'start'"
        )
    previous, converged, steps = start, False, 0
    best, least = (np.empty(0), math.inf) if start is None else (start, current.deviance)
    while not converged and steps < control.maxit:
        steps += 1
        last, boundary = current, False
        target = (last.eta if offset is None else last.eta - offset) + last.residuals
        solution = least_squares(x, target, last.weights, min(1e-7, control.epsilon / 1000))
        current = linearise(family, response, shifted(solution.combine(x)))
        for _ in range(control.maxit):
            is_valid = math.isfinite(current.deviance)
            if previous is None or (is_valid and not (descends and current.deviance > least)):
                break
            boundary |= not is_valid
            solution = solution._replace(
                coefficients=(solution.coefficients + np.nan_to_num(previous)) / 2
            )
            current = linearise(family, response, shifted(solution.combine(x)))
        if not math.isfinite(current.deviance):
            raise NoValidStart(
                f"no valid coefficients were found for the {family.link} link; give 'start'"
            )
        previous = solution.coefficients
        if current.deviance < least:
            best, least = previous, current.deviance
        change = abs(current.deviance - last.deviance)
        converged = change < control.epsilon * (abs(current.deviance) + 0.1)
    return Scored(solution, current, last.weights, steps, converged, boundary), best, least


def score_submodel(
    x: Floats,
    response: Response,
    offset: Floats | None,
    family: Family,
    control: GlmControl,
    eta: Floats,
) -> Scored:
    """Fit some of the columns of a model whose predictor `eta` is valid.

    If the usual start fails, it starts from a constant, so that no `start` is ever needed.
    """
    try:
        return score(x, response, offset, family, control)
    except NoValidStart:
        own = eta if offset is None else eta - offset
        unit = np.nan_to_num(least_squares(x, np.ones(len(x)), None).coefficients)
        for level in (own.mean(), own.max(), own.min()):
            with contextlib.suppress(NoValidStart):
                return score(x, response, offset, family, control, level * unit)
        raise


def null_deviance(
    response: Response,
    offset: Floats | None,
    family: Family,
    control: GlmControl,
    intercept: bool,
    eta: Floats,
) -> float:
    """The deviance with no terms; NaN if the offset leaves no constant valid."""
    y, weights, _ = response
    if intercept and offset is not None:
        try:
            ones = np.ones((len(y), 1))
            return score_submodel(ones, response, offset, family, control, eta).final.deviance
        except NoValidStart:
            return math.nan
    with np.errstate(all="ignore"):
        if intercept:
            mu = np.full(len(y), np.dot(weights, y) / weights.sum())
            if (y == mu).all():
                return 0.0
        else:
            mu = family.linkinv(np.zeros(len(y)) if offset is None else offset)
        return float(family.dev_resids(y, mu, weights).sum())
