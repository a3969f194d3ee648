"""What `lda` and `qda` share: grouped data, its scatter, priors and posteriors."""

import functools
import math
from collections.abc import Callable, Iterator
from typing import Any, ClassVar, NamedTuple, Self

import numpy as np
import pandas as pd
import scipy

from nprpy._base.missing import NaAction, na_fail, na_omit
from nprpy._classify.classes import over_all_levels
from nprpy._classify.kernels import (
    add_group_sums,
    centre_in_groups,
    most_probable,
    normalise_logs,
)
from nprpy._core import checks, limits
from nprpy._core.attributes import storable_factor
from nprpy._core.coerce import index_items
from nprpy._core.named import NamedArray
from nprpy._core.printing import label
from nprpy._core.result import Result, lazy_field
from nprpy._core.threads import interruptibly, map_blocks
from nprpy._core.types import Array, Bools, Data, Floats, Ints
from nprpy._formula.features import Features, TrainingData, training_data
from nprpy._formula.syntax import is_formula
from nprpy._numerics.linear_algebra import serial_product
from nprpy._random.state import stream

#: With more, factorisations go through NumPy, which releases the GIL and so lets Ctrl-C in.
MANY_COLUMNS = 800
# A Cholesky pivot below this share of its column's sum of squares has lost too many digits.
_SMALLEST_PIVOT = 1e-6
# With fewer at a time, threads spend their time passing the GIL to each other.
_VALUES_IN_CACHE = 2**16
_FEW_VALUES = 8000


class Levels(NamedTuple):
    """The levels of a grouping that occur: their codes, and their spellings."""

    dtype: pd.CategoricalDtype
    present: Ints
    names: tuple[str, ...] | None


class Groups(NamedTuple):
    """Training rows in groups, of which none is empty."""

    x: Floats
    features: Features
    grouping: pd.Categorical
    #: The codes of the levels that occur, and their spellings.
    present: Ints
    names: tuple[str, ...]
    #: Each row's position in `present`.
    codes: Ints
    counts: Ints
    means: Floats
    #: A power of two for each column that brings it near 1, so that squares stay in range.
    factors: Floats

    def levels(self) -> Levels:
        """The levels that occur."""
        return Levels(self.grouping.dtype, self.present, self.names)

    def centred(self, rows: Ints) -> Floats:
        """The rows less their groups' means, times the `factors`."""
        out = np.empty((len(rows), self.x.shape[1]))
        centre_in_groups(self.x, rows, self.codes, self.means, self.factors, out)
        return out

    def triangle(self, rows: Ints) -> Floats:
        """The triangular factor of the Householder QR of `centred(rows)`, with its signs.

        Those signs, and so the signs of R's coefficients, depend on the first p rows as they are,
        but on the others only through their cross-product. Its root stands in for them.
        """
        p = self.x.shape[1]
        if len(rows) < 3 * p or len(rows) * p < _FEW_VALUES:
            return _triangular_factor(self.centred(rows))
        rest, step = rows[p:], max(_VALUES_IN_CACHE // p, 256)

        def parts(start: int, stop: int) -> Iterator[Floats]:
            return (self.centred(rest[i : min(i + step, stop)]) for i in range(start, stop, step))

        def cross_product(start: int, stop: int) -> Floats:
            return functools.reduce(
                np.add, (serial_product(part.T, part) for part in parts(start, stop))
            )

        def exact_root(start: int, stop: int) -> Floats:
            return functools.reduce(_stacked_factor, parts(start, stop), np.empty((0, p)))

        cost = p * (1 + 0.06 * p)
        scatter = functools.reduce(np.add, map_blocks(cross_product, len(rest), cost_each=cost))
        root, failed = scipy.linalg.lapack.dpotrf(scatter)
        if failed or (root.diagonal() ** 2 <= _SMALLEST_PIVOT * scatter.diagonal()).any():
            root = np.concatenate(map_blocks(exact_root, len(rest), cost_each=5 * cost))
        return _stacked_factor(self.centred(rows[:p]), root)

    def column_name(self, column: int) -> str:
        """A column as a message names it."""
        return str(column) if self.features.names is None else repr(self.features.names[column])


def _triangular_factor(x: Floats) -> Floats:
    if x.shape[1] > MANY_COLUMNS:
        return np.asarray(interruptibly(lambda: np.linalg.qr(x, mode="r"), cost=math.inf))
    factors = scipy.linalg.lapack.dgeqrf(x, lwork=32 * x.shape[1])[0]
    root = factors[: x.shape[1]]
    return np.where(_upper_mask(*root.shape), root, 0.0)


@functools.lru_cache(maxsize=2)
def _upper_mask(rows: int, columns: int) -> Bools:
    """Cached, because `np.triu` is slower than the QR of a small group."""
    return ~np.tri(rows, columns, -1, dtype=np.bool_)


def _stacked_factor(top: Floats, bottom: Floats) -> Floats:
    return _triangular_factor(np.concatenate([top, bottom]))


def read_groups(
    x: Data,
    grouping: Data | None,
    data: Data | None,
    subset: Data | None,
    na_action: NaAction | None,
    options: dict[str, Any],
) -> Groups:
    """The rows and groups that a formula, or a matrix and a grouping, describe."""
    default: NaAction = na_omit if is_formula(x) else na_fail
    training = training_data(
        x,
        grouping,
        data,
        "grouping",
        subset=subset,
        na_action=na_action or default,
        contrasts=True,
        options=options,
    )
    factor, matrix = _grouping(training), training.x
    codes = factor.codes.astype(np.int64)
    counts = np.bincount(codes)
    present = counts.nonzero()[0]
    levels = index_items(factor.categories)
    names = tuple([label(levels[code]) for code in present.tolist()])
    if len(present) < 2:
        raise ValueError(f"'grouping' has only one class, {names[0]!r}; at least two are needed")
    if len(present) < len(counts):
        codes, counts = np.searchsorted(present, codes), counts[present]
    n, p = matrix.shape
    what = f"discriminant analysis of {n:,} rows, {p:,} columns and {len(names):,} groups"
    limits.require_time(float(n) * p * min(n, p), what, "use fewer columns")

    # Summed about one of its own rows, a group's mean is exact where a column is constant in it.
    members = np.empty(len(counts), np.int64)
    members[codes] = np.arange(n)
    origins = matrix.take(members, axis=0)

    def group_sums(start: int, stop: int) -> Floats:
        sums = np.zeros((len(counts) + 1, p))
        add_group_sums(matrix[start:stop], codes[start:stop], origins, sums)
        return sums

    sums = functools.reduce(np.add, map_blocks(group_sums, n, cost_each=0.5 * p + 2))
    means = origins + sums[:-1] / counts[:, None]
    factors = np.ldexp(1.0, np.minimum(-np.frexp(sums[-1])[1], 1000))
    return Groups(matrix, training.features, factor, present, names, codes, counts, means, factors)


def _grouping(training: TrainingData) -> pd.Categorical:
    if training.response is None:
        raise ValueError("'grouping' is missing: pass it, or put it before the ~ of the formula")
    return training.classes()


def fitting_method(method: str) -> str:
    """``"moment"`` or ``"mle"``."""
    method = checks.option(method, "method", ("moment", "mle", "mve", "t"))
    if method in ("mve", "t"):
        raise NotImplementedError(f"the robust 'method' {method!r} is not implemented")
    return method


def checked_prior(prior: Data, count: int) -> Floats:
    """A private copy of `count` probabilities."""
    values = checks.numeric_vector(prior, "prior", copy=True)
    if len(values) != count:
        raise ValueError(f"'prior' has length {len(values)}, but there are {count} groups")
    if values.min() < 0 or round(float(values.sum()), 5) != 1:
        raise ValueError(
            f"'prior' must be non-negative and sum to 1, but its least is {values.min():g} and "
            f"its sum is {values.sum():g}"
        )
    return values


def log_prior(prior: Floats) -> Floats:
    """Logs of probabilities that may be zero."""
    return np.array([math.log(value) if value else -math.inf for value in prior.tolist()])


class Classification(Result):
    """The class and the posterior probabilities of each row."""

    _r_names: ClassVar[tuple[str, ...]] = ("class", "posterior")

    class_: pd.Categorical
    posterior: NamedArray

    def _as_frame(self) -> pd.DataFrame:
        """The class, then R's matrices column by column, as ``posterior.NAME``."""
        columns = [self[name].to_pandas().add_prefix(f"{name}.") for name in self._names()[1:]]
        return pd.concat([pd.DataFrame({"class": self.class_}), *columns], axis=1)


class Discriminant(Result):
    """The fields that the results of `lda` and `qda` have in common."""

    prior: NamedArray
    counts: NamedArray
    means: NamedArray
    scaling: NamedArray
    N: int
    call: str
    _features: Features
    _x: Floats
    _grouping: pd.Categorical
    _present: Ints

    @lazy_field
    def lev(self) -> Array:
        return self._grouping.categories.to_numpy(copy=True)

    def _rows(self, newdata: Data | None) -> Floats:
        return self._x if newdata is None else self._features.at(newdata, vector_is_row=True)[0]

    def _levels(self) -> Levels:
        return Levels(self._grouping.dtype, self._present, self.prior.dimnames[0])

    def _prior(self, prior: Data | None) -> Floats:
        return self.prior.values if prior is None else checked_prior(prior, len(self.prior))

    def _predict(self, newdata: Data | None = None) -> Classification:
        raise NotImplementedError

    def _class_probabilities(self, newdata: Data | None) -> tuple[Floats, Array]:
        """The posterior probabilities."""
        posterior = self._predict(newdata).posterior.values
        return over_all_levels(posterior, self._present, self._grouping), self.lev

    def _summary(self) -> Self:
        """The fit itself, which prints all there is."""
        return self

    def _report(self) -> str:
        return (
            f"Call:\n{self.call}\n\nPrior probabilities of groups:\n{self.prior}\n\n"
            f"Group means:\n{self.means}"
        )


def classify(
    shape: tuple[int, int],
    log_densities: Callable[[slice], Floats],
    offsets: Floats,
    cost_each: float,
    levels: Levels,
) -> dict[str, Any]:
    """The fields of a `Classification` of rows of that shape, from logs that lack their offsets."""
    (n, p), count = shape, len(offsets)
    limits.require_memory(
        float(n) * count, f"posteriors of {n:,} rows for {count:,} groups", "use fewer rows"
    )
    posterior, winners = np.empty((n, count)), np.empty(n, np.int64)
    step = max(_VALUES_IN_CACHE // p, 256)

    def fill(start: int, stop: int) -> None:
        for first in range(start, stop, step):
            rows = slice(first, min(first + step, stop))
            results = posterior[rows].reshape(-1), winners[rows]
            normalise_logs(log_densities(rows), offsets, levels.present, *results)

    map_blocks(fill, n, cost_each=cost_each + 5 * count)
    with stream() as state:
        most_probable(state, posterior, levels.present, winners)
    return {
        "class_": storable_factor(winners, levels.dtype),
        "posterior": NamedArray(posterior, None, levels.names),
    }


@functools.lru_cache(maxsize=8)
def numbered(count: int) -> tuple[str, ...]:
    """The names of columns that have none."""
    return tuple(map(str, range(1, count + 1)))


def common_fields(groups: Groups, prior: Floats, function: str) -> dict[str, Any]:
    """All the fields of a `Discriminant` but its `scaling`."""
    features = groups.features
    terms = features.terms
    arguments = "x, grouping = grouping" if terms is None else f"{terms.formula}, data = data"
    return {
        "prior": NamedArray(prior, groups.names),
        "counts": NamedArray(groups.counts, groups.names),
        "means": NamedArray(groups.means, groups.names, features.names or numbered(features.width)),
        "N": len(groups.x),
        "call": f"{function}({arguments})",
        "_features": features,
        "_x": groups.x,
        "_grouping": groups.grouping,
        "_present": groups.present,
    }
