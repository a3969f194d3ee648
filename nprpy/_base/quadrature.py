"""`integrate`, on SciPy's QUADPACK, which takes the same steps as R's."""

import itertools
import math
import sys
from collections.abc import Callable
from typing import Any

import numpy as np
import scipy

from nprpy._core import checks
from nprpy._core.coerce import to_floats
from nprpy._core.printing import format_number
from nprpy._core.result import Result
from nprpy._core.signature import r_call
from nprpy._numerics.optimise import DEFAULT_TOLERANCE

# A phrase of SciPy's message, and R's words for the same end.
_FAILURES = {
    "maximum number": "maximum number of subdivisions reached",
    "extrapolation table": "roundoff error is detected in the extrapolation table",
    "roundoff": "roundoff error was detected",
    "bad integrand": "extremely bad integrand behaviour",
    "divergent": "the integral is probably divergent",
}
_STEPS = 2.0 ** np.arange(-10, 31)


class Integral(Result):
    """What `integrate` found."""

    _r_names = ("value", "abs.error", "subdivisions", "message")

    value: float
    abs_error: float
    subdivisions: int
    #: ``"OK"``, or why the accuracy was not reached.
    message: str

    def _report(self, digits: int = 7) -> str:
        if self.message != "OK":
            return f"failed with message ‘{self.message}’"
        value, error = format_number(self.value, digits), format_number(self.abs_error, 2)
        return f"{value} with absolute error < {error}"


class _NotFinite(ValueError):
    pass


@r_call("stats::integrate", lacks={"keep_xy": False, "aux": None})
def integrate(
    f: Callable[..., Any],
    lower: float,
    upper: float,
    *further: Any,
    subdivisions: int = 100,
    rel_tol: float = DEFAULT_TOLERANCE,
    abs_tol: float | None = None,
    stop_on_error: bool = True,
    **arguments: Any,
) -> Integral:
    """The integral of a function of one variable, as R's ``integrate``.

    Parameters
    ----------
    f : callable
        It gets an array of points and the further arguments, and returns a value for each point.
        One that takes only a number, such as `math.exp`, works too.
    lower, upper : float
        The ends, which may be infinite.
    subdivisions : int
        The most intervals to cut the range into.
    rel_tol, abs_tol : float
        The accuracy, of which the looser counts. By default the second is the first.
    stop_on_error : bool
        Raise `ValueError` if the accuracy is not reached. Otherwise ``message`` says so.

    Returns
    -------
    Integral
        With the fields ``value``, ``abs_error``, ``subdivisions`` and ``message``.

    Notes
    -----
    Where `f` is about zero at every point tried, R returns zero. Here the range is then searched in
    pieces that double in length away from zero and from the ends. A peak that is much narrower than
    its distance from those can still be missed, as by any rule: end the range near it.

    References
    ----------
    Piessens, R., de Doncker-Kapenga, E., Überhuber, C. and Kahaner, D. (1983). *QUADPACK*.

    Examples
    --------
    >>> from nprpy import dnorm, integrate
    >>> round(integrate(dnorm, 0.5, 3).value, 4)
    0.3072
    """
    checks.require_function(f, "f")
    low, high = _end(lower, "lower"), _end(upper, "upper")
    limit = checks.integer(subdivisions, "subdivisions", at_least=1, at_most=10**7, truncate=True)
    relative = checks.number(rel_tol, "rel_tol", at_least=0)
    absolute = relative if abs_tol is None else checks.number(abs_tol, "abs_tol", at_least=0)
    least = 50 * sys.float_info.epsilon
    if absolute == 0 and relative < least:
        raise ValueError(f"'rel_tol' must be at least {least:.2g} if 'abs_tol' is 0")
    stops = checks.flag(stop_on_error, "stop_on_error")
    highest = 0.0

    def height(x: float) -> float:
        nonlocal highest
        try:
            given = f(np.array([x]), *further, **arguments)
        except TypeError:  # Python's math functions take no arrays
            given = f(x, *further, **arguments)
        values = to_floats(given, "f(x)")
        if values.size != 1:
            raise ValueError(f"'f' must return one value for each point, but gave {values.size}")
        if not math.isfinite(value := values.item()):
            raise _NotFinite(f"'f' must be finite, but is {value} at {x:g}")
        highest = max(highest, abs(value))
        return float(value)

    try:
        found = _quad(height, low, high, absolute, relative, limit)
    except _NotFinite as error:
        raise ValueError(str(error)) from None
    if low != high and max(highest, abs(found.value)) <= absolute:
        again = _in_pieces(height, low, high, max(relative, least), limit)
        found = again if abs(again.value - found.value) > absolute else found
    if stops and found.message != "OK":
        raise ValueError(
            f"'f' cannot be integrated: {found.message}; see 'subdivisions', 'rel_tol' and "
            "'stop_on_error'"
        )
    return found


def _end(given: Any, name: str) -> float:
    value = to_floats(given, name)
    if value.size != 1 or np.isnan(value).any():
        raise ValueError(f"{name!r} must be one number, but is {given!r}")
    return float(value.item())


def _quad(
    f: Callable[[float], float],
    low: float,
    high: float,
    absolute: float,
    relative: float,
    most: int,
) -> Integral:
    found: Any = scipy.integrate.quad(
        f, low, high, full_output=1, epsabs=absolute, epsrel=relative, limit=most
    )
    value, error, details, *said = found
    text = " ".join(said[0].split()) if said else "OK"
    message = next((words for phrase, words in _FAILURES.items() if phrase in text), text)
    return Integral(
        value=value, abs_error=error, subdivisions=max(int(details["last"]), 1), message=message
    )


def _in_pieces(
    f: Callable[[float], float], low: float, high: float, relative: float, most: int
) -> Integral:
    """With no absolute tolerance, the faintest trace of a peak in a piece is followed up."""
    start, stop = sorted((low, high))
    cuts = np.concatenate([-_STEPS, _STEPS, start + _STEPS, stop - _STEPS])
    ends = [start, *np.unique(cuts[(start < cuts) & (cuts < stop)]).tolist(), stop]
    parts = []
    for a, b in itertools.pairwise(ends):
        try:
            with np.errstate(all="ignore"):
                parts.append(_quad(f, a, b, 0, relative, most))
        except _NotFinite:  # far out, where a product of huge and tiny factors overflows
            continue
    value, error = (math.fsum(part[key] for part in parts) for key in ("value", "abs_error"))
    failures = [part.message for part in parts if part.abs_error > relative * abs(value)]
    return Integral(
        value=value if low < high else -value,
        abs_error=error,
        subdivisions=sum(part.subdivisions for part in parts),
        message=next(iter(failures), "OK"),
    )
