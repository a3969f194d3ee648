"""R's functions that formulas know beyond nprpy's public ones, or know in a fuller form."""

import functools
import math
import sys
from collections.abc import Callable
from typing import Any

import numpy as np
import pandas as pd
import scipy

from nprpy._base import factors
from nprpy._base.values import common_type, flat, missing_in
from nprpy._core import checks
from nprpy._core.attributes import Term, with_attributes
from nprpy._core.coerce import to_column, to_floats
from nprpy._core.limits import require_memory
from nprpy._core.messages import warn
from nprpy._core.types import Array, Floats
from nprpy._formula.operators import as_date, as_text, is_logical, logical, match, paired, truth_of

Function = Callable[..., Any]

_DIGITS_HELD = 15
_TRUTH = dict.fromkeys(("TRUE", "true", "True", "T"), 1.0)
_TRUTH |= dict.fromkeys(("FALSE", "false", "False", "F"), 0.0)


def _numeric(name: str, function: Function) -> Function:
    """`function` on doubles, with R's warning where it makes a NaN."""

    def in_doubles(*values: Any, **named: Any) -> Any:
        given = [to_floats(value, f"the argument of {name}()") for value in values]
        keywords = {key: to_floats(value, key) for key, value in named.items()} if named else {}
        if isinstance(function, np.ufunc) and (keywords or len(given) != function.nin):
            given += [keywords.pop(key) for key in ("y", "x") if key in keywords]
            if keywords or len(given) != function.nin:  # NumPy would write into one more argument
                raise TypeError(f"{name}() takes {function.nin} argument(s)")
        result = function(*given, **keywords)
        if (gaps := np.isnan(result)).any() and gaps.sum() > sum(
            np.isnan(value).sum() * (gaps.size // value.size)
            for value in (*given, *keywords.values())
        ):
            warn(f"NaNs produced in {name}()")
        return result

    return in_doubles


def _log(x: Floats, base: Floats | None = None) -> Any:
    if base is None:
        return np.log(x)
    if base.size == 1 and base.item() in (2, 10):  # exact at whole powers
        return np.log2(x) if base.item() == 2 else np.log10(x)
    return np.log(x) / np.log(base)


def _round(x: Floats, digits: Any = 0) -> Any:
    """The nearer of the two doubles that have so many digits; at a true tie, the even one."""
    digits = np.floor(digits + 0.5)
    size, power = np.abs(x), 10.0 ** np.maximum(digits, -308)
    below = np.floor(size * power)
    down, up = below / power, np.ceil(size * power) / power
    goes_down = (size - down < up - size) | ((size - down == up - size) & (below % 2 == 0))
    is_exact = digits + (np.frexp(x)[1] - 0.5) * math.log10(2) > _DIGITS_HELD
    rounded = np.where(is_exact | np.isinf(x), x, np.copysign(np.where(goes_down, down, up), x))
    return np.where(digits == 0, np.rint(x), rounded)[()]


def _off_poles(x: Floats) -> Floats:
    return np.where((x <= 0) & (x == np.floor(x)), np.nan, x)


def _positive(a: Floats, b: Floats) -> list[Floats]:
    return [np.where((a >= 0) & (b >= 0), x, np.nan) for x in (a, b)]


def _choose(n: Floats, k: Floats) -> Any:
    k = np.rint(k)
    mirrored = (-1) ** k * scipy.special.binom(k - n - 1, k)
    value = np.where(k < 0, 0 * n, np.where(n < 0, mirrored, scipy.special.binom(n, k)))
    return np.where(n == np.rint(n), np.rint(value), value)[()]


def _sinpi(x: Floats) -> Any:
    return np.where(x % 1 == 0, 0.0, np.sin(np.pi * np.fmod(x, 2)))[()]


def _cospi(x: Floats) -> Any:
    return np.where(x % 1 == 0.5, 0.0, np.cos(np.pi * np.fmod(x, 2)))[()]


_AS_IN_NUMPY = (
    "exp expm1 log1p log2 log10 sqrt abs sign floor trunc "
    "sin cos tan sinh cosh tanh asin acos atan asinh acosh atanh atan2"
)
_MATHEMATICS: dict[str, Function] = {
    **{name: getattr(np, name) for name in _AS_IN_NUMPY.split()},
    "ceiling": np.ceil,
    "log": _log,
    "logb": _log,
    "round": _round,
    "sinpi": _sinpi,
    "cospi": _cospi,
    "tanpi": lambda x: np.where(x % 1 == 0.5, np.nan, _sinpi(x) / _cospi(x))[()],
    "gamma": lambda x: scipy.special.gamma(_off_poles(x)),
    "lgamma": lambda x: np.where(np.isinf(x), np.inf, scipy.special.gammaln(x))[()],
    "digamma": lambda x: scipy.special.digamma(_off_poles(x)),
    "trigamma": lambda x: scipy.special.polygamma(1, x),
    "factorial": lambda x: scipy.special.gamma(_off_poles(x + 1)),
    "lfactorial": lambda x: scipy.special.gammaln(x + 1),
    "beta": lambda a, b: scipy.special.beta(*_positive(a, b)),
    "lbeta": lambda a, b: scipy.special.betaln(*_positive(a, b)),
    "choose": _choose,
    "lchoose": lambda n, k: np.log(np.abs(_choose(n, k))),
}


def _parallel(keeping: np.ufunc, skipping: np.ufunc) -> Function:
    def extreme(first: Any, *others: Any, na_rm: bool = False) -> Any:
        numbers = [to_floats(value, "...") for value in (first, *others)]
        choose = skipping if na_rm else keeping
        return functools.reduce(lambda a, b: choose(*paired(a, b)), numbers)

    return extreme


def _pooled(values: tuple[Any, ...], na_rm: bool) -> Floats:
    numbers = np.concatenate([np.empty(0), *(to_floats(v, "...").ravel() for v in values)])
    return numbers[~np.isnan(numbers)] if na_rm else numbers


def _extreme(reduce: Function, start: float) -> Function:
    def extreme(*values: Any, na_rm: bool = False) -> Any:
        columns = [flat(value, "...") for value in values]
        if all(column.dtype.kind != "O" for column in columns):
            return reduce(_pooled(values, na_rm), initial=start)
        ranked: Any = columns[0]
        if not any(isinstance(column, pd.Categorical) for column in columns):
            ranked = factors.to_factor(np.concatenate(common_type(columns)), "...")
        elif len(columns) > 1 or not ranked.ordered:
            raise TypeError("only an ordered factor, alone, has a minimum and a maximum")
        present = ranked.codes[ranked.codes >= 0]
        is_known = len(present) and (na_rm or len(present) == len(ranked))
        code = np.array([reduce(present) if is_known else -1])
        found = factors.from_codes(code, ranked.categories, ordered=ranked.ordered)
        return found if ranked.ordered else as_text(found)

    return extreme


_min, _max = _extreme(np.min, np.inf), _extreme(np.max, -np.inf)


def _range(*values: Any, na_rm: bool = False) -> Array:
    ends = [end(*values, na_rm=na_rm) for end in (_min, _max)]
    return np.hstack([np.asarray(end) for end in ends])


def _any(*values: Any, na_rm: bool = False) -> Any:
    truth, gaps = truth_of(_pooled(values, na_rm))
    return logical(truth.any(), gaps.any() & ~truth.any())


def _all(*values: Any, na_rm: bool = False) -> Any:
    truth, gaps = truth_of(_pooled(values, na_rm))
    return logical(truth.all(), gaps.any() & (truth | gaps).all())


def _by_row(plain: Function, skipping: Function) -> Function:
    return lambda x, na_rm=False: (skipping if na_rm else plain)(to_floats(x, "x"), axis=1)


def _running(step: np.ufunc) -> Function:
    return lambda x: step.accumulate(to_floats(x, "x").ravel("F"))


def _diff(x: Any, lag: int = 1, differences: int = 1) -> Floats:
    values, lag = to_floats(x, "x"), checks.integer(lag, "lag", at_least=1)
    for _ in range(min(checks.integer(differences, "differences", at_least=1), len(values))):
        values = values[lag:] - values[:-lag]
    return values


def _find_interval(x: Any, vec: Any) -> Any:
    values, edges = to_floats(x, "x"), to_floats(vec, "vec").ravel()
    if np.isnan(edges).any() or (edges[1:] < edges[:-1]).any():
        raise ValueError("'vec' must be sorted, and have no missing values")
    return np.where(np.isnan(values), np.nan, edges.searchsorted(values, "right"))


def _on_text(function: Function, gap: Any = None) -> Function:
    """A function of one string, for each cell."""

    def each(x: Any, *args: Any, **named: Any) -> Array:
        codes, words = pd.factorize((text := as_text(x)).ravel())
        results = [*(function(word, *args, **named) for word in words), gap]
        return np.array(results, object if gap is None else float)[codes].reshape(
            *text.shape or [1]
        )

    return each


def _substr(word: str, start: Any, stop: Any) -> str:
    first = checks.integer(start, "start", truncate=True)
    return word[max(first - 1, 0) : max(checks.integer(stop, "stop", truncate=True), 0)]


def _text_test(test: Function) -> Function:
    return lambda *args, **named: logical(*truth_of(_on_text(test, np.nan)(*args, **named)))


def _as_logical(x: Any) -> Any:
    if to_column(x, "x").dtype.kind == "O":
        x = _on_text(lambda word: _TRUTH.get(word, np.nan), np.nan)(x)
    return logical(*truth_of(x))


def _number_test(test: np.ufunc) -> Function:
    def tested(x: Any) -> Any:
        column = to_column(x, "x")
        if isinstance(column, pd.Categorical):
            return test(np.where(column.isna(), np.nan, 0))
        return np.zeros(column.shape, bool) if column.dtype == object else test(column)

    return tested


def _xor(x: Any, y: Any) -> Any:
    (a, a_gaps), (b, b_gaps) = truth_of(x), truth_of(y)
    return logical(np.not_equal(*paired(a, b)), a_gaps | b_gaps)


def _with_truth_levels(x: Any) -> Any:
    """A logical vector with NA as a factor, since as numbers it would be spelt 0 and 1."""
    if not isinstance(x, pd.arrays.BooleanArray):
        return x
    codes = x.to_numpy(dtype=np.int8, na_value=-1)
    return factors.drop_unused(factors.from_codes(codes, [False, True]))


def _add_na(x: Any, ifany: bool = False) -> pd.Categorical:
    """pandas has no missing level, so NA becomes the level that R's coefficients call it."""
    factor = factors.to_factor(_with_truth_levels(x), "x")
    if ifany and not missing_in(factor).any():
        return factor
    if "NA" in factors.level_labels(factor):
        raise ValueError("a missing value cannot become the level NA beside the text 'NA'")
    codes = np.where(factor.codes < 0, len(factor.categories), factor.codes.astype(np.intp))
    levels = pd.Index([*factor.categories.tolist(), "NA"], dtype=object)
    return factors.from_codes(codes, levels, ordered=bool(factor.ordered))


def _factor(
    x: Any,
    levels: Any = None,
    labels: Any = None,
    exclude: Any = np.nan,
    ordered: bool | None = None,
    *,
    _seen: list[Any] | None = None,
) -> pd.Categorical:
    x = _with_truth_levels(x)
    keeps_na = exclude is not np.nan and not missing_in(flat(exclude, "exclude")).any()
    if keeps_na and (levels is None or missing_in(flat(levels, "levels")).any()):
        x = _add_na(x, ifany=True)
        if levels is not None:
            levels = np.where(missing_in(flat(levels, "levels")), "NA", as_text(levels))
    exclude = np.nan if exclude is None else exclude
    if labels is None or levels is not None:
        return factors.factor(x, levels, labels, exclude, ordered)
    # Labels go to the levels by position, so new data must be given the training data's levels.
    plain = factors.factor(x, None, None, exclude)
    seen = plain.categories.tolist() if _seen is None else _seen
    if new := set(factors.level_labels(plain)).difference(as_text(seen)):
        raise ValueError(f"the level {min(new)!r} is new, and has no label")
    result = factors.factor(x, seen, labels, exclude, ordered)
    replay = {"labels": np.array(labels), "ordered": bool(result.ordered), "_seen": seen}
    replay |= (
        {}
        if exclude is np.nan and not keeps_na
        else {"exclude": [] if exclude is np.nan else exclude}
    )
    term = Term(kind="factor", settings={}, replay=replay, data_arguments=1)
    return with_attributes(result, {}, term)


def _interaction(
    first: Any, *others: Any, drop: bool = False, sep: str = ".", lex_order: bool = False
) -> pd.Categorical:
    crossed = factors.to_factor(_with_truth_levels(first), "...")
    for other in others:
        factor = factors.to_factor(_with_truth_levels(other), "...")
        a, b = paired(crossed.codes.astype(np.intp), factor.codes.astype(np.intp))
        left, right = factors.level_labels(crossed), factors.level_labels(factor)
        count = len(left) * len(right)
        require_memory(20 * count, f"an interaction of {count:,} levels", "use fewer levels")
        if lex_order:
            codes, names = a * len(right) + b, [p + sep + q for p in left for q in right]
        else:
            codes, names = a + len(left) * b, [p + sep + q for q in right for p in left]
        if len(set(names)) < count:
            raise ValueError("two combinations of levels have the same name; choose another 'sep'")
        crossed = factors.from_codes(np.where((a < 0) | (b < 0), -1, codes), names)
    return factors.drop_unused(crossed) if drop else crossed


def _public(name: str) -> Any:
    return getattr(sys.modules["nprpy"], name)


def _ifelse(test: Any, yes: Any, no: Any) -> Any:
    result = _public("ifelse")(test, yes, no)
    both = all(is_logical(side) or (isinstance(side, float) and side != side) for side in (yes, no))
    return _as_logical(result) if both else result


def _spelling(name: str) -> Function:
    """A public function that spells its arguments, for logical vectors with NA too."""
    return lambda *values, **named: _public(name)(*map(_with_truth_levels, values), **named)


#: Each row of the result comes from the same row of the arguments.
ROW_BY_ROW: dict[str, Function] = {
    **{name: _numeric(name, function) for name, function in _MATHEMATICS.items()},
    **{name: _spelling(name) for name in ("as_factor", "paste", "paste0")},
    "I": lambda x: x,
    "identity": lambda x: x,
    "offset": lambda object: object,
    "pmin": _parallel(np.minimum, np.fmin),
    "pmax": _parallel(np.maximum, np.fmax),
    "rowSums": _by_row(np.sum, np.nansum),
    "rowMeans": _by_row(np.mean, np.nanmean),
    "ifelse": _ifelse,
    "xor": _xor,
    "is_finite": _number_test(np.isfinite),
    "is_infinite": _number_test(np.isinf),
    "as_logical": _as_logical,
    "as_character": lambda x: as_text(x).ravel("F"),
    "as_integer": lambda x: _public("as_integer")(x) + 0,  # an integer has no negative zero
    "as_double": lambda x: _public("as_numeric")(x),
    "as_Date": as_date,
    "factor": _factor,
    "ordered": functools.partial(_factor, ordered=True),
    "as_ordered": lambda x: factors.to_factor(_with_truth_levels(x), "x").as_ordered(),
    "addNA": _add_na,
    "interaction": _interaction,
    "nchar": _on_text(len, np.nan),
    "toupper": _on_text(str.upper),
    "tolower": _on_text(str.lower),
    "trimws": _on_text(lambda word: word.strip(" \t\r\n")),
    "substr": _on_text(_substr),
    "substring": _on_text(lambda word, first, last=1_000_000: _substr(word, first, last)),
    "startsWith": _text_test(lambda word, prefix: word.startswith(prefix)),
    "endsWith": _text_test(lambda word, suffix: word.endswith(suffix)),
}
FUNCTIONS: dict[str, Function] = {
    **ROW_BY_ROW,
    "min": _min,
    "max": _max,
    "range": _range,
    "sum": lambda *values, na_rm=False: _pooled(values, na_rm).sum(),
    "prod": lambda *values, na_rm=False: _pooled(values, na_rm).prod(),
    "any": _any,
    "all": _all,
    "len": len,
    "cumsum": _running(np.add),
    "cumprod": _running(np.multiply),
    "cummin": _running(np.minimum),
    "cummax": _running(np.maximum),
    "diff": _diff,
    "match": match,
    "is_element": lambda el, table: ~np.isnan(match(el, table)),
    "findInterval": _find_interval,
}
_OF_TEXT = (
    "as_character as_Date as_factor as_ordered factor ordered addNA interaction paste paste0 "
    "nchar substr substring startsWith endsWith"
)
#: These are given times as text, and all others as counts.
SPELL_TIMES = tuple(FUNCTIONS[name] for name in _OF_TEXT.split())
