"""From the sums at each site to its coefficients, and to what a vertex stores."""

import math

from nprpy._core.kernel import REORDER, kernel
from nprpy._core.types import Floats, Ints
from nprpy._locfit.kernels.layout import BANDWIDTH, EMPTY, EVERYWHERE, FITTED, LEFT_OUT, NO_ROW
from nprpy._numerics.linear_algebra import eigen_inverse, sweep_inverse

#: An eigenvalue below this share of the largest counts as 0.
SINGULAR = 1e-8
#: A monomial whose squared mean is this share of its mean square is constant over the window. Its
#: covariance with the response is then rounding alone, which a small offset would magnify.
CONSTANT = 1 - 4e-15
#: A residual sum below this share of the sum of squares has lost too many digits.
_CANCELLED = 1e-6


@kernel(fastmath=REORDER)
def fill_sites(
    points: Floats,
    x: Floats,
    prior: Floats,
    extent: Floats,
    scale: Floats,
    sites: Floats,
    frame: Floats,
) -> None:
    """Copy points and their bandwidths into the last rows of `sites`.

    A row to spare becomes the global fit's site: the mean of the d × n `x` under the weights
    `prior`, which may be empty, with a bandwidth that spans the data. `frame` then gets that
    centre, and the units of the global polynomial.
    """
    first, width = len(sites) - len(points), 0.0
    for s in range(len(points)):
        for j in range(points.shape[1]):
            sites[first + s, j] = points[s, j]
        sites[first + s, LEFT_OUT] = NO_ROW
    for j in range(len(x) if first else 0):
        total = mass = 0.0
        for i in range(x.shape[1]):
            weight = prior[i] if len(prior) else 1.0
            total, mass = total + weight * x[j, i], mass + weight
        span = (extent[1, j] - extent[0, j]) / scale[j]
        width = span if span > width else width
        # Rounding must not move the centre of a constant predictor off its one value.
        sites[0, j] = total / mass if span else extent[0, j]
    for j in range(len(x) if first else 0):
        sites[0, BANDWIDTH], sites[0, LEFT_OUT] = width or 1.0, EVERYWHERE
        frame[0, j], frame[1, j] = sites[0, j], sites[0, BANDWIDTH] * scale[j]


@kernel
def invert_regular(matrices: Floats, inverses: Floats) -> int:
    """Invert each matrix. Those that may be singular are marked by a NaN, and counted."""
    failures = 0
    for s in range(len(matrices)):
        if not sweep_inverse(matrices[s], inverses[s], SINGULAR):
            inverses[s, 0, 0] = math.nan
            failures += 1
    return failures


@kernel
def invert_marked(matrices: Floats, inverses: Floats, work: Floats, null: float) -> None:
    """Invert the matrices that `invert_regular` left."""
    for s in range(len(matrices)):
        if math.isnan(inverses[s, 0, 0]):
            eigen_inverse(matrices[s], inverses[s], work, SINGULAR, null)


@kernel
def least_squares(
    information: Floats,
    gradient: Floats,
    likes: Floats,
    inverses: Floats,
    coefs: Floats,
    status: Ints,
) -> int:
    """Solve from the `Sums` at 0, and move `likes` to the solution.

    Where that would lose its digits it becomes NaN; those sites are counted.
    """
    p, inexact = coefs.shape[1], 0
    for s in range(len(coefs)):
        a, b, beta = information[s], gradient[s], coefs[s]
        status[s] = FITTED if a[0, 0] > 0 else EMPTY
        # The step starts at the local mean, which matters when the window has too few points.
        mean = b[0] / a[0, 0] if a[0, 0] > 0 else 0.0
        for j in range(p):
            total = 0.0
            for k in range(1, p):
                if a[0, k] / a[0, 0] * a[0, k] < CONSTANT * a[k, k]:
                    total += inverses[s, j, k] * (b[k] - mean * a[0, k])
            beta[j] = total if j else total + mean
        like = likes[s]
        for j in range(p):
            total = 0.0
            for k in range(p):
                total += a[j, k] * beta[k]
            like += beta[j] * (b[j] - 0.5 * total)
        if like > _CANCELLED * likes[s]:
            like, inexact = math.nan, inexact + 1
        likes[s] = like
    return inexact


@kernel
def fill_table(
    spreads: Floats,
    like: Floats,
    mass: Floats,
    inverses: Floats,
    coefs: Floats,
    sites: Floats,
    scale: Floats,
    targets: Ints,
    powers: Ints,
    table: Floats,
) -> None:
    """Fill in each vertex's row of the table, which starts as zeros.

    `targets` holds the coefficient that is estimated, then those that give its slopes if any.
    """
    d, p, first = len(scale), coefs.shape[1], targets[0]
    for s in range(len(sites)):
        row, inverse, spread = table[s], inverses[s], spreads[s]
        h = sites[s, BANDWIDTH] if sites[s, BANDWIDTH] > 0 else 1.0
        # Coefficients of monomials in bandwidths become derivatives in the data's own units.
        factor = 1.0
        for j in range(d):
            for k in range(powers[first, j]):
                factor *= (k + 1) / (h * scale[j])
        root_influence = math.sqrt(inverse[0, 0]) if inverse[0, 0] > 0 else 0.0
        norm = 0.0
        for t in range(len(targets)):
            covariance = 0.0
            for j in range(p):
                for k in range(p):
                    covariance += inverse[first, j] * spread[j, k] * inverse[k, targets[t]]
            per_unit = 1 / (h * scale[t - 1]) if t else 1.0
            units = factor * per_unit * (powers[targets[t], t - 1] if t else 1)
            if t == 0 and covariance > 0:
                norm = math.sqrt(covariance)
            row[t] = coefs[s, targets[t]] * units
            row[d + 1 + t] = covariance / norm * units if norm else 0.0
            row[2 * d + 2 + t] = inverse[0, t] / root_influence * per_unit if root_influence else 0
        trace = 0.0
        for j in range(p):
            for k in range(p):
                trace += inverse[j, k] * spread[j, k]
        row[3 * d + 3], row[3 * d + 4] = like[s], trace
        row[3 * d + 5], row[3 * d + 6] = mass[s] - trace, sites[s, BANDWIDTH]
        row[3 * d + 7] = powers[p - 1, d - 1]


@kernel
def subtract_global(
    table: Floats,
    sites: Floats,
    status: Ints,
    frame: Floats,
    polynomial: Floats,
    form: Floats,
    steps: Ints,
    count: int,
    basis: Floats,
) -> None:
    """Take the global polynomial P and its standard error N from the first `count` columns of
    each quantity: its value, then its slopes. `frame` holds the centre and the units.

    The first site is the global fit's own, and is passed over.
    """
    d, p = frame.shape[1], len(polynomial)
    for s in range(1, len(sites)):
        norm = 0.0
        for t in range(count):
            # Row 0 of `basis` holds the monomials, and row t their slopes along axis t - 1.
            basis[t, 0] = 0.0 if t else 1.0
            for k in range(1, p):
                parent, j = steps[k, 0], steps[k, 1]
                basis[t, k] = basis[t, parent] * (sites[s, j] - frame[0, j]) / frame[1, j]
                if t == j + 1:
                    basis[t, k] += basis[0, parent] / frame[1, j]
            value = product = 0.0
            for j in range(p):
                value += polynomial[j] * basis[t, j]
                for k in range(p):
                    product += basis[0, j] * form[j, k] * basis[t, k]
            if t == 0 and product > 0:
                norm = math.sqrt(product)
            table[s, t] -= value
            error = product / norm if norm else 0.0
            for column in range(d + 1 + t, 3 * d + 3, d + 1):
                table[s, column] = table[s, column] - error if status[s] < EMPTY else 0.0
