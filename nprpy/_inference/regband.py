"""Fixed bandwidths for `locfit` by four classical rules."""

import math
from typing import Any, Unpack

import numpy as np

from nprpy._core import checks
from nprpy._core.named import NamedArray
from nprpy._core.signature import r_call
from nprpy._core.types import Floats
from nprpy._locfit.batches import score_table
from nprpy._locfit.engine import fit_model
from nprpy._locfit.families import is_least_squares, response_of
from nprpy._locfit.model import LocfitModel, read_model
from nprpy._locfit.options import LACKING, Arguments
from nprpy._locfit.sample import LocfitSample, read_data
from nprpy._numerics.weights import PARAMETRIC, weight
from nprpy._smooth.dpill import dpill

_METHODS = ("CP", "GCV", "GKK", "RSW")
_COARSE, _FINE, _PLUG_INS = 30, 15, 11
#: The share of the range at each end that the plug-in rule leaves out of the curvature.
_TRIM = 0.1
_REFUSED = {"alpha": "regband() chooses the bandwidth"}


@r_call("locfit::regband", lacks=LACKING, refuses=_REFUSED)
def regband(
    formula: str,
    what: str | list[str] | tuple[str, ...] = _METHODS,
    **arguments: Unpack[Arguments],
) -> NamedArray:
    """Fixed bandwidths for a local regression on one predictor, as R's ``regband``.

    Parameters
    ----------
    formula : str
        Such as ``"y ~ x"``, without `lp`.
    what : str or list
        "CP" and "GCV" minimise those criteria. "GKK" and "RSW" are plug-in rules for ``deg=1``
        without weights; the second is `dpill`, converted to the kernel.
    **arguments
        Those of `locfit`. Here `deg` is 1 by default.

    Returns
    -------
    NamedArray
        A bandwidth ``h`` for each method.

    Notes
    -----
    No bandwidth is so small that a window lacks ``deg + 1`` distinct points, or above twice the
    range. "CP" and "GKK" take the variance from a local quadratic with ``nn=0.2``, or 10 rows if
    that is more. R's function mixes its methods up, so these are not its numbers.

    References
    ----------
    Gasser, T., Kneip, A. and Köhler, W. (1991). A flexible and fast method for automatic smoothing.
    *Journal of the American Statistical Association* 86, 643-652.

    Examples
    --------
    >>> from nprpy import data, regband
    >>> round(regband("accel ~ times", data=data("mcycle"))["GCV"], 1)
    4.3
    """
    methods = [checks.option(one, "what", _METHODS) for one in checks.entries(what, "what")]
    if not isinstance(formula, str):
        raise TypeError("'formula' must be text such as 'y ~ x'")
    sample, options = read_data(formula, None, arguments)
    if len(sample.x) > 1 or sample.y is None or sample.settings:
        raise ValueError("'formula' must have a response and one predictor, without lp()")
    model = read_model(sample, {"deg": 1} | options)
    if not is_least_squares(sample, model) or model.kern == PARAMETRIC or model.styles:
        raise ValueError("regband() needs the Gaussian 'family', a local 'kern' and no 'sty'")
    if {"GKK", "RSW"} & {*methods} and (model.deg != 1 or sample.weights is not None):
        raise ValueError("the plug-in rules in 'what' need deg=1 and no 'weights'")
    x = np.unique(sample.x) / model.scale
    if len(x) < model.deg + 8:
        raise ValueError(f"{sample.vnames[0]!r} has only {len(x)} distinct values")
    limits = _narrowest(x, model.deg + 1), 2 * float(np.ptp(x))
    found = [_RULES[name](sample, model, *limits, name) for name in methods]
    return NamedArray(np.clip(found, *limits), methods)


def _narrowest(x: Floats, count: int) -> float:
    """A bandwidth that gives every window in the range of the sorted `x` so many points."""
    ends = x[count - 1] - x[0], x[-1] - x[-count]
    return 1.05 * float(max(*ends, (x[count:] - x[:-count]).max() / 2, np.ptp(x) / 1000))


def _variance(sample: LocfitSample, model: LocfitModel) -> float:
    span = max(0.2, 10 / sample.x.shape[1])
    pilot = model._replace(nn=span, h=float(np.ptp(sample.x) / model.scale[0]) / 1000, deg=2)
    return fit_model(sample, pilot._replace(quasi=True)).scores().rv


def _by_criterion(
    sample: LocfitSample, model: LocfitModel, low: float, high: float, name: str
) -> float:
    """Interpolation makes the criteria jump, so they are searched on grids."""
    n, variance = sample.x.shape[1], _variance(sample, model) if name == "CP" else 0.0
    for count in (_COARSE, _FINE):
        h = np.geomspace(low, high, count)
        lk, df = score_table(sample, model, np.column_stack([np.zeros(count), h])).T[:2]
        scores = variance * df - lk if name == "CP" else -lk / np.maximum(n - df, 1e-9) ** 2
        best = int(scores.argmin())
        low, high = h[max(best - 1, 0)], h[min(best + 1, count - 1)]
    return float(h[best])


def _canonical(kern: int) -> float:
    """(∫K² / (∫u²K)²)^(1/5), to which the best bandwidth for a kernel is proportional."""
    u = (np.arange(8000) + 0.5) / 1000
    w = weight(kern, u)
    return float((500 * (w @ w) / (w @ u**2) ** 2) ** 0.2)


def _by_iteration(
    sample: LocfitSample, model: LocfitModel, low: float, high: float, _: str
) -> float:
    """Plug in the curvature of a fit whose bandwidth is n^(1/10) times the last one."""
    n, scale = sample.x.shape[1], model.scale[0]
    inner = sample.x.min() + np.ptp(sample.x) * np.linspace(_TRIM, 1 - _TRIM, 200)[None]
    factor = _canonical(model.kern) * (_variance(sample, model) * high / 2 / n) ** 0.2
    h, least = low, _narrowest(np.unique(sample.x) / scale, 4)
    for _step in range(_PLUG_INS):
        pilot = model._replace(nn=0.0, h=max(h * n**0.1, least), deg=3, deriv=(0, 0))
        curvature = np.mean((fit_model(sample, pilot).at(inner, "coef") * scale**2) ** 2)
        h = min(factor / curvature**0.2, high) if curvature else high
    return h


def _by_dpill(sample: LocfitSample, model: LocfitModel, *_: Any) -> float:
    y = response_of(sample) - (0.0 if sample.base is None else sample.base)
    normal = (2 * math.sqrt(math.pi)) ** -0.2
    return float(dpill(sample.x[0] / model.scale, y) * _canonical(model.kern) / normal)


_RULES: dict[str, Any] = {
    "CP": _by_criterion,
    "GCV": _by_criterion,
    "GKK": _by_iteration,
    "RSW": _by_dpill,
}
