"""`poly`: orthogonal and raw polynomial bases."""

import functools
import math
import sys
from collections.abc import Iterator
from typing import Any

import numpy as np

from nprpy._core import checks
from nprpy._core.attributes import Term, with_attributes
from nprpy._core.coerce import common_unit, is_frame, require_same_times, units_per_day
from nprpy._core.kernel import FUSED, kernel
from nprpy._core.limits import require_memory
from nprpy._core.named import NamedArray
from nprpy._core.printing import abridged
from nprpy._core.result import Result
from nprpy._core.signature import r_call
from nprpy._core.threads import interruptibly, map_blocks
from nprpy._core.types import Data, Floats
from nprpy._numerics.linear_algebra import dot
from nprpy._spline.report import basis_text


class PolyCoefs(Result):
    """The monic recurrence: its centres `alpha`, and 1, n and the squared norms in `norm2`."""

    alpha: Floats
    norm2: Floats


class PolyBasis(NamedArray):
    """The matrix that `poly` returns, which remembers its polynomials."""

    _term: Term

    @r_call("stats::predict.poly")
    def _predict(self, newdata: Data | None = None) -> NamedArray:
        """The same polynomials at other points.

        Parameters
        ----------
        newdata : array_like, optional
            The points, with a column per variable; by default the original ones.
        """
        if newdata is None:
            return self
        require_same_times(self._term.settings.get("time_unit", 0), newdata, "newdata")
        basis = poly(newdata, **self._term.replay, simple=True)
        if basis.shape[1] != self.shape[1]:
            raise ValueError("'newdata' must have one column for each variable of the basis")
        return basis

    def __str__(self) -> str:
        return basis_text(self, ("poly", "matrix"))

    def __repr__(self) -> str:
        return abridged(str(self))


@r_call("stats::poly")
def poly(
    x: Data,
    *more: Data,
    degree: int = 1,
    coefs: Data | None = None,
    raw: bool = False,
    simple: bool = False,
) -> PolyBasis | Any:  # a bare NamedArray if `simple`
    """Orthonormal polynomials of degree 1 and up, as R's ``poly``. It is also a formula term.

    Parameters
    ----------
    x : array_like
        The points, or a matrix with a column per variable.
    *more : array_like
        Further variables. One single number is the degree, as in ``poly(x, 3)``.
    degree : int
        The highest degree, which must be below the number of distinct points.
    coefs : PolyCoefs or dict, optional
        The ``coefs`` attribute of an earlier basis, to evaluate that basis at `x`.
    raw : bool
        Give plain powers. Only then, or with `coefs`, may `x` have missing values.
    simple : bool
        Leave out the attributes.

    Returns
    -------
    NamedArray
        A matrix with the attributes ``degree`` and, unless `raw`, ``coefs``. Several variables
        give every product of total degree 1 to `degree`, named by its exponents.
        ``predict(basis, newdata)`` evaluates it elsewhere.

    References
    ----------
    Kennedy, W. J. and Gentle, J. E. (1980). *Statistical Computing*. Marcel Dekker.

    Examples
    --------
    >>> from nprpy import attr, poly
    >>> attr(poly([1, 2, 3, 4, 5], 2), "coefs").norm2.round(6)
    array([ 1.,  5., 10., 14.])
    """
    if len(more) == 1 and _is_degree(more[0], x):
        degree, more = checks.integer(more[0], "degree", at_least=1), ()
    degree = checks.integer(degree, "degree", at_least=1)
    raw = checks.flag(raw, "raw")
    allow: checks.Allow = "nan" if raw or coefs is not None else "none"
    if not more and (is_frame(x) or np.asarray(x).ndim == 2):
        given = list(checks.numeric_matrix(x, "x", allow=allow).T)
    else:
        given = [x, *more]
    if not given:
        raise ValueError("'x' has no columns")
    named = {f"x{i + 1}" if i else "x": values for i, values in enumerate(given)}
    variables = {k: checks.numeric_vector(v, k, allow=allow) for k, v in named.items()}
    n, count = checks.same_length(**variables), len(variables)
    size = min(math.comb(degree + count, count), 10**30)
    require_memory((n + 20.0) * size, f"a basis of {size:,} polynomials", "lower the 'degree'")

    recurrences: list[PolyCoefs] = []
    if raw:
        tables = [_powers(values, degree) for values in variables.values()]
    elif coefs is None:
        fits = [_orthonormalise(values, degree) for values in variables.values()]
        tables, recurrences = [table for table, _ in fits], [found for _, found in fits]
    else:
        recurrences = _read_coefs(coefs, count, degree)
        pairs = zip(variables.values(), recurrences, strict=True)
        tables = [_evaluate(values, known, degree) for values, known in pairs]

    exponents = list(_exponents(count, degree))[1:]
    columns = tables[0] if count == 1 else _products(tables, exponents)
    names = [".".join(map(str, powers)) for powers in exponents]
    if checks.flag(simple, "simple"):
        return NamedArray(columns.T, None, names)
    kept = {} if raw else {"coefs": recurrences[0] if count == 1 else recurrences}
    attributes = {**kept, "degree": np.array([sum(powers) for powers in exponents])}
    replay = {**kept, "degree": degree, "raw": raw}
    settings = {"time_unit": common_unit(map(units_per_day, (x, *more)))}
    term = Term(kind="poly", settings=settings, replay=replay, data_arguments=1 + len(more))
    return with_attributes(PolyBasis(columns.T, None, names), attributes, term)


def _is_degree(second: Any, x: Any) -> bool:
    """Whether `poly`'s second argument is the degree, as in ``poly(x, 3)``, and not a variable."""
    return np.isscalar(second) or np.size(second) == 1 < np.size(x)


def _powers(x: Floats, degree: int) -> Floats:
    table = np.empty((degree, len(x)))
    table[0] = x
    for k in range(1, degree):
        np.multiply(table[k - 1], x, out=table[k])
    return table


def _orthonormalise(x: Floats, degree: int) -> tuple[Floats, PolyCoefs]:
    """Lanczos's process, which gives a row per degree, and the recurrence that it finds."""
    if len(set(x[: 4 * degree].tolist())) <= degree and len(np.unique(x)) <= degree:
        raise ValueError("'degree' must be less than the number of distinct points in 'x'")
    table, alpha, norm2 = np.empty((degree + 1, len(x))), np.empty(degree), np.empty(degree + 2)
    mean, cost = float(np.add.reduce(x)) / len(x), table.size * (degree + 6) / 2
    interruptibly(lambda: _lanczos(x, mean, table, alpha, norm2), cost=cost)
    if not all(sys.float_info.min < square < math.inf for square in norm2.tolist()):
        raise ValueError(f"the powers of 'x' up to {degree} are out of range; rescale it")
    return table[1:], PolyCoefs(alpha=alpha, norm2=norm2)


def _evaluate(x: Floats, coefs: PolyCoefs, degree: int) -> Floats:
    alpha, roots, table = coefs.alpha.copy(), np.sqrt(coefs.norm2), np.empty((degree + 1, len(x)))
    map_blocks(lambda a, b: _recur(x[a:b], alpha, roots, a, table), len(x), cost_each=degree + 1)
    return table[1:]


def _read_coefs(coefs: Data, count: int, degree: int) -> list[PolyCoefs]:
    entries = list(coefs) if isinstance(coefs, list | tuple) else [coefs]
    if len(entries) != count:
        raise ValueError(f"'coefs' is for {len(entries)} variables, but there are {count}")
    recurrences = []
    for entry in entries:
        if not isinstance(entry, dict | PolyCoefs) or "alpha" not in entry or "norm2" not in entry:
            raise TypeError("'coefs' must have the entries 'alpha' and 'norm2'")
        alpha = checks.numeric_vector(entry["alpha"], "coefs[alpha]", copy=True)
        norm2 = checks.numeric_vector(entry["norm2"], "coefs[norm2]", copy=True)
        if len(alpha) < degree or len(norm2) < degree + 2 or norm2.min() <= 0:
            raise ValueError(f"'coefs' does not define polynomials of degree {degree}")
        recurrences.append(PolyCoefs(alpha=alpha, norm2=norm2))
    return recurrences


def _exponents(count: int, degree: int) -> Iterator[tuple[int, ...]]:
    """All `count` exponents that sum to at most `degree`, the first running fastest."""
    powers, total = [0] * count, 0
    while True:
        yield tuple(powers)
        position = 0
        if total == degree:
            position = next(i for i, power in enumerate(powers) if power) + 1
            if position == count:
                return
            total -= powers[position - 1]
            powers[position - 1] = 0
        powers[position] += 1
        total += 1


def _products(tables: list[Floats], exponents: list[tuple[int, ...]]) -> Floats:
    columns = np.empty((len(exponents), tables[0].shape[1]))
    for column, powers in zip(columns, exponents, strict=True):
        factors = [table[k - 1] for table, k in zip(tables, powers, strict=True) if k]
        column[:] = functools.reduce(np.multiply, factors)
    return columns


@kernel(fastmath=FUSED)
def _lanczos(x: Floats, mean: float, table: Floats, alpha: Floats, norm2: Floats) -> None:
    """Fill `table` with orthonormal polynomials, and `alpha` and `norm2` with their recurrence."""
    n, length = len(x), 0.0
    for i in range(n):
        table[0, i] = 1 / math.sqrt(n)
    norm2[0], norm2[1] = 1.0, n
    for k in range(len(alpha)):
        before, last, new = table[max(k - 1, 0)], table[k], table[k + 1]
        for i in range(n):
            new[i] = (x[i] - mean) * last[i] - length * before[i]
        # Rounding leaves a little of all the earlier polynomials, which outliers would blow up.
        for j in range(-1, k + 1):
            earlier = last if j < 0 else table[j]
            overlap = dot(earlier, new, n)
            alpha[k] = mean + overlap if j < 0 else alpha[k]
            for i in range(n):
                new[i] -= overlap * earlier[i]
        square = dot(new, new, n)
        norm2[k + 2], length = norm2[k + 1] * square, math.sqrt(square)
        for i in range(n):
            new[i] *= 1 / length


@kernel(fastmath=FUSED)
def _recur(x: Floats, alpha: Floats, roots: Floats, start: int, table: Floats) -> None:
    """Fill the columns from `start` on with a known recurrence; `roots` are those of `norm2`."""
    for i in range(len(x)):
        table[0, start:][i] = 1 / roots[1]
    for k in range(len(table) - 1):
        before, last, new = table[max(k - 1, 0), start:], table[k, start:], table[k + 1, start:]
        centre, scale = alpha[k], roots[k + 1] / roots[k + 2]
        length = roots[k + 1] / roots[k] if k else 0.0
        for i in range(len(x)):
            new[i] = ((x[i] - centre) * last[i] - length * before[i]) * scale
