"""The smoothing arguments of a local fit, checked against its sample."""

import functools
from collections.abc import Hashable, Mapping
from typing import Any

import numpy as np

from nprpy._core import checks
from nprpy._core.messages import suggestion
from nprpy._core.result import Record
from nprpy._core.types import Data, Floats
from nprpy._locfit.kernels.layout import ANGLE, BINOMIAL, CPAR, LEFT, POINT_PROCESSES, RIGHT
from nprpy._locfit.options import (
    CRITERIA,
    DEFAULT_TREE,
    KERNELS,
    LACKING,
    PRODUCT,
    STYLES,
    LocfitStructure,
    Options,
    choose,
    per_axis,
    read_family,
    read_structure,
)
from nprpy._locfit.sample import DEFAULT_SPAN, LocfitSample, read_scale

HIGHEST_DEGREE = 12

_KNOWN = frozenset(Options.__annotations__)
_DEFAULTS = {
    "nn": DEFAULT_SPAN,
    "h": 0.0,
    "adpen": 0.0,
    "acri": "none",
    "deg": 2,
    "kern": KERNELS["tricube"],
    "product": False,
    "deriv": (),
    "dc": False,
    "xlim": None,
    "ev": DEFAULT_TREE,
    "renorm": False,
    "maxk": 100,
    "mint": 20,
    "maxit": 20,
    "styles": (),
}

_REMEMBERED = 256
_FAR = 2.0**50


class LocfitModel(Record):
    """What to fit at each vertex, and where."""

    nn: float
    h: float
    adpen: float
    acri: str
    deg: int
    kern: int
    product: bool
    #: What each predictor is divided by.
    scale: Floats
    #: The axes of the derivative, from 0.
    deriv: tuple[int, ...]
    dc: bool
    family: int
    link: int
    quasi: bool
    #: The lower and upper limits of the data, 2 × d and infinite where there are none; or None.
    xlim: Floats | None
    #: For each axis, the side of a vertex that is used: -1, 1, or 0 for both.
    sides: tuple[int, ...]
    ev: LocfitStructure
    renorm: bool
    maxk: int
    mint: int
    maxit: int
    #: The style of each axis, if any is `ANGLE` or `CPAR`.
    styles: tuple[int, ...] = ()
    #: The user's scale, where `scale` is stretched to keep `CPAR` axes out of the distances.
    given_scale: Floats | None = None

    @functools.cached_property
    def angles(self) -> list[int]:
        """The periodic axes."""
        return [j for j, style in enumerate(self.styles) if style == ANGLE]


_models: dict[Hashable, LocfitModel] = {}


def read_model(sample: LocfitSample, options: Mapping[str, Any]) -> LocfitModel:
    """Check the smoothing arguments. One that is None counts as not given.

    Checking costs as much as a small fit, so a model is remembered if its arguments are hashable.
    """
    ev = options.get("ev")
    if ev is not None:  # a structure may be large, and is seldom the same object twice
        rest = {name: value for name, value in options.items() if name != "ev"}
        return read_model(sample, rest)._replace(ev=read_structure(ev, len(sample.x)))
    settings = sample.settings and (*sample.settings.values(),)
    key: tuple[Any, ...] | None
    key = (
        *options.items(),
        settings,
        sample.vnames,
        sample.y is None,
        sample.logical,
        sample.levels,
    )
    try:
        model = _models.get(key)
    except TypeError:
        key = model = None
    if model is not None:
        return model
    model = _new_model(sample, options)
    # A scale may come from the data.
    scaled = "scale" in options or (sample.settings and sample.settings["scale"] != (1.0,))
    if key and not scaled and not model.styles:
        if len(_models) >= _REMEMBERED:
            _models.clear()
        _models[key] = model
    return model


def _new_model(sample: LocfitSample, options: Mapping[str, Any]) -> LocfitModel:
    if not _KNOWN.issuperset(options):
        _reject(next(name for name in options if name not in _KNOWN))
    given = {name: value for name, value in options.items() if value is not None}
    if sample.settings is not None:
        if clash := next((name for name in sample.settings if name in given), None):
            inner = {"alpha": "nn= or h=", "sty": "style="}.get(clash, clash + "=")
            raise TypeError(
                f"R would ignore {clash!r} beside lp(); write {inner} inside lp(), or the "
                "predictors without lp()"
            )
        given |= sample.settings
    d = len(sample.x)
    fields: dict[str, Any] = _DEFAULTS | {"sides": (0,) * d}
    usual = "density" if sample.y is None else "binomial" if sample.logical else "qgaussian"
    family = read_family(given.pop("family", usual), given.pop("link", "default"))
    fields["family"], fields["link"], fields["quasi"] = family
    if sample.levels and fields["family"] != BINOMIAL:
        raise TypeError(
            f'{sample.yname!r} must be numeric, but is a factor: pass family="binomial"'
        )
    fields["scale"] = _scale(read_scale(given.pop("scale", False)), sample)
    for name, value in given.items():
        match name:
            case "alpha":
                fields["nn"], fields["h"], fields["adpen"] = read_alpha(value)
            case "deg":
                fields[name] = checks.integer(value, name, at_least=0, at_most=HIGHEST_DEGREE)
            case "maxk" | "mint" | "maxit":
                fields[name] = checks.integer(value, name, at_least=1)
            case "dc" | "renorm":
                fields[name] = checks.flag(value, name)
            case "kern" | "acri":
                fields[name] = choose(value, name, KERNELS if name == "kern" else CRITERIA)
            case "kt":
                fields["product"] = choose(value, name, PRODUCT)
            case "sty":
                styles = per_axis(checks.entries(value, "sty"), d, "style")
                codes = tuple(choose(style, "style", STYLES) for style in styles)
                fields["sides"] = tuple((code == RIGHT) - (code == LEFT) for code in codes)
                fields["styles"] = codes if ANGLE in codes or CPAR in codes else ()
            case "deriv":
                fields[name] = _derivative(value, sample.vnames)
            case "xlim":
                fields[name] = _limits(value, sample.vnames)
    model = LocfitModel(**fields)
    _check_together(model, sample)
    return _partly_parametric(model, sample) if CPAR in model.styles else model


def _partly_parametric(model: LocfitModel, sample: LocfitSample) -> LocfitModel:
    """The model in which the `CPAR` axes are too short to count in any distance."""
    fixed, spans = np.equal(model.styles, CPAR), np.ptp(sample.x, axis=1)
    if fixed.all():
        return model._replace(kern=KERNELS["parametric"], given_scale=model.scale)
    stretched = _FAR * np.where(spans, spans, 1) / ((spans / model.scale)[~fixed].max() or 1.0)
    return model._replace(scale=np.where(fixed, stretched, model.scale), given_scale=model.scale)


def _reject(name: str) -> None:
    if name in LACKING:
        raise NotImplementedError(f"locfit(): R's argument {name!r} is not implemented")
    hint = suggestion(name, sorted(_KNOWN | {"data", "weights", "subset", "base", "cens"}))
    if name in ("nn", "h", "adpen"):
        hint = f" Write {name}= inside lp(), or alpha=c(nn, h)."
    raise TypeError(f"locfit() has no argument {name!r}.{hint}")


def read_alpha(alpha: Data) -> list[float]:
    """The share of neighbours, the fixed bandwidth and the penalty."""
    parts: list[float] = checks.numeric_vector(alpha, "alpha", allow="any").tolist()
    if not 1 <= len(parts) <= 3:
        raise ValueError(
            f"'alpha' must be 1 to 3 numbers (nn, h, penalty), but has {len(parts)}; gcvplot() "
            "compares several bandwidths"
        )
    for part in parts:
        if not 0 <= part < np.inf:
            checks.number(part, "alpha", at_least=0)
    return [*parts, 0.0, 0.0][:3]


def _scale(divisors: tuple[float, ...], sample: LocfitSample) -> Floats:
    scale = np.array(per_axis(divisors, len(sample.x), "scale"))
    for j in np.flatnonzero(scale == 0) if 0 in divisors else ():
        if not (span := np.ptp(sample.x[j])):
            raise ValueError(f"'scale' cannot standardise {sample.vnames[j]!r}, which is constant")
        unit = 2.0 ** np.frexp(span)[1]  # keeps the squares in range, and rounds nothing
        scale[j] = (sample.x[j] / unit).std(ddof=1) * unit
    return scale


def axis_number(axis: object, vnames: tuple[str, ...], name: str) -> int:
    """The position of a predictor that is given by name, or by its number from 1."""
    if not isinstance(axis, str):
        return checks.integer(axis, name, at_least=1, at_most=len(vnames)) - 1
    if axis not in vnames:
        raise ValueError(f"{name!r} names {axis!r}, but the predictors are {', '.join(vnames)}")
    return vnames.index(axis)


def _derivative(deriv: Any, vnames: tuple[str, ...]) -> tuple[int, ...]:
    if len(vnames) == 1 and isinstance(deriv, int | float) and deriv > 1:
        raise ValueError("'deriv' lists predictors, so a second derivative is deriv=c(1, 1)")
    return tuple(axis_number(axis, vnames, "deriv") for axis in np.ravel(deriv).tolist())


def read_box(limits: Data, vnames: tuple[str, ...], name: str) -> Floats:
    """Lower and then upper limits, or a dict of pairs, as 2 × d. Absent ones are both 0."""
    d = len(vnames)
    if isinstance(limits, Mapping):
        box = np.zeros((2, d))
        for key, pair in limits.items():
            box[:, axis_number(key, vnames, name)] = read_box(pair, (key,), name)[:, 0]
        return box
    values = checks.numeric_matrix(limits, name, allow="inf", copy=True)
    if values.size != 2 * d:
        raise ValueError(
            f"{name!r} must hold {d} lower and then {d} upper limits, but has {values.size} values"
        )
    box = values.ravel(order="F").reshape(2, d)
    if (box[0] > box[1]).any():
        raise ValueError(
            f"{name!r} has a lower limit above its upper limit; all lower ones go first"
        )
    return box


def _limits(xlim: Data, vnames: tuple[str, ...]) -> Floats | None:
    box = read_box(xlim, vnames, "xlim")
    absent = box[0] == box[1]
    box[0, absent], box[1, absent] = -np.inf, np.inf
    return None if absent.all() else box


def _check_together(model: LocfitModel, sample: LocfitSample) -> None:
    if model.deg > 3 and len(sample.x) > 1 and not model.product:
        raise ValueError(f"'deg' must be at most 3 with several predictors, but is {model.deg}")
    if len(model.deriv) > model.deg:
        raise ValueError(
            f"'deriv' asks for a derivative of order {len(model.deriv)}, above deg={model.deg}"
        )
    if model.product and len(set(model.deriv)) > 1:
        raise ValueError("'deriv' is a mixed derivative, but kt='prod' fits no cross terms")
    if model.styles and model.family in POINT_PROCESSES:
        raise NotImplementedError("the 'style' of ang() and cpar() needs a response")
    if model.angles and model.deg > 2:
        raise ValueError(f"'deg' must be at most 2 with an angle, but is {model.deg}")
    if model.angles and (model.deriv or model.dc):
        raise NotImplementedError("'deriv' and 'dc' are not implemented for angles")
    if sample.y is None and model.family not in POINT_PROCESSES:
        raise ValueError("this 'family' needs a response, but there is none")
