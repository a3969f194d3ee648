"""locfit's options, and the keyword arguments that its functions share.

A string option takes a prefix of a listed name, and the earliest name wins.
"""

import functools
from collections.abc import Mapping
from typing import Any, TypedDict, TypeVar

from nprpy._core.messages import suggestion
from nprpy._core.result import Result
from nprpy._core.types import Data
from nprpy._locfit.kernels.layout import (
    ANGLE,
    ARCSIN,
    BINOMIAL,
    CPAR,
    DENSITY,
    GAMMA,
    GAUSSIAN,
    GEOMETRIC,
    HAZARD,
    IDENTITY,
    INVERSE,
    LEFT,
    LOG,
    LOGIT,
    PLAIN,
    POISSON,
    RATE,
    RIGHT,
    SQRT,
)
from nprpy._numerics import weights

T = TypeVar("T")

#: In these tables None marks what R has and nprpy lacks.
KERNELS = {
    "rectangular": weights.RECTANGULAR,
    "epanechnikov": weights.EPANECHNIKOV,
    "bisquare": weights.BISQUARE,
    "tricube": weights.TRICUBE,
    "triweight": weights.TRIWEIGHT,
    "gaussian": weights.GAUSSIAN,
    "triangular": weights.TRIANGULAR,
    "ququ": weights.QUQU,
    "6cub": weights.SIX_CUBE,
    "minimax": None,
    "exponential": weights.EXPONENTIAL,
    "maclean": None,
    "parametric": weights.PARAMETRIC,
    "tcub": weights.TRICUBE,
    "trwt": weights.TRIWEIGHT,
    "expl": weights.EXPONENTIAL,
}
PRODUCT = {"spherical": False, "product": True}
CRITERIA = {"none": "none", "cp": "cp", "ici": "ici", "mindex": None}
STYLES = {"none": PLAIN, "left": LEFT, "right": RIGHT, "angle": ANGLE, "cpar": CPAR}
FAMILIES = {
    "density": DENSITY,
    "hazard": HAZARD,
    "gaussian": GAUSSIAN,
    "binomial": BINOMIAL,
    "poisson": POISSON,
    "gamma": GAMMA,
    "geometric": GEOMETRIC,
    "circular": None,
    "huber": None,
    "weibull": None,
    "cauchy": None,
    "logistic": BINOMIAL,
    "nbinomial": GEOMETRIC,
    "rate": RATE,
}
LINKS = {
    "identity": IDENTITY,
    "log": LOG,
    "logit": LOGIT,
    "inverse": INVERSE,
    "sqrt": SQRT,
    "arcsin": ARCSIN,
}
#: The links of each family, its default first.
FAMILY_LINKS = {
    DENSITY: (LOG, IDENTITY),
    RATE: (LOG, IDENTITY),
    HAZARD: (LOG, IDENTITY),
    GAUSSIAN: (IDENTITY, LOG, LOGIT),
    BINOMIAL: (LOGIT, IDENTITY, ARCSIN),
    POISSON: (LOG, SQRT, IDENTITY),
    GAMMA: (LOG, INVERSE, IDENTITY),
    GEOMETRIC: (LOG, IDENTITY),
}

LACKING = {"basis": None, "itype": "default", "debug": 0, "geth": False}


def spelt(*names: str, **synonyms: str) -> dict[str, str]:
    """A table of options that stand for themselves."""
    return {name: name for name in names} | synonyms


def choose(value: object, name: str, table: Mapping[str, T | None]) -> T:
    """The entry of the first name in `table` that starts with `value`."""
    if not isinstance(value, str):
        raise TypeError(f"{name!r} must be one of {_listed(table)}, not {value!r}")
    full = value if value in table else next((k for k in table if k.startswith(value)), None)
    if full is None or not value:
        hint = suggestion(value, table)
        raise ValueError(f"{name!r} must be one of {_listed(table)}, not {value!r}.{hint}")
    if (entry := table[full]) is None:
        raise NotImplementedError(f"{name}={full!r} is not implemented")
    return entry


def _listed(table: Mapping[str, object]) -> str:
    return ", ".join(repr(name) for name, entry in table.items() if entry is not None)


def family_name(family: int) -> str:
    """The family's name as an argument."""
    return next(name for name, code in FAMILIES.items() if code == family)


def read_family(family: object, link: object) -> tuple[int, int, bool]:
    """The codes of the family and the link, and whether the dispersion is estimated."""
    for name, value in (("family", family), ("link", link)):
        if not isinstance(value, str):
            raise TypeError(f"{name!r} must be a name in quotes, not {value!r}")
    return _read_family(family, link)


@functools.cache
def _read_family(family: str, link: str) -> tuple[int, int, bool]:
    bare = family.removeprefix("q")
    if bare[:1] == "r" and not "rate".startswith(bare):
        raise NotImplementedError(f"the robust family {family!r} is not implemented")
    code = choose(bare.removeprefix("uasi"), "family", FAMILIES)
    allowed = FAMILY_LINKS[code]
    canonical = {GAMMA: INVERSE, GEOMETRIC: None}.get(code, allowed[0])
    chosen = choose(link, "link", {"default": allowed[0], "canonical": canonical, **LINKS})
    if chosen not in allowed:
        names = ", ".join(repr(name) for name, known in LINKS.items() if known in allowed)
        raise ValueError(f"'link' must be {names} for the {family_name(code)} family, not {link!r}")
    return code, chosen, bare != family


class Options(TypedDict, total=False):
    """The smoothing arguments that the functions of this family share; see `locfit_raw`."""

    scale: Data | None
    alpha: Data | None
    deg: int | None
    kern: str
    kt: str
    acri: str | None
    deriv: Data | None
    dc: bool
    family: str | None
    link: str
    xlim: Data | None
    renorm: bool
    ev: Data | Result | None
    maxk: int
    mint: int
    maxit: int
    sty: str | list[str] | None


class _Sourced(Options, total=False):
    data: Data | None
    base: Data | None
    subset: Data | None


class Unweighted(_Sourced, total=False):
    """`Arguments`, for a function that names `weights` itself."""

    cens: Data | None


class Uncensored(_Sourced, total=False):
    """`Arguments`, for a function that names `cens` itself."""

    weights: Data | None


class Arguments(Unweighted, Uncensored, total=False):
    """The smoothing arguments, and those of `locfit` that hold data."""


def per_axis(values: Any, d: int, name: str) -> Any:
    """One value for each of `d` axes, from a sequence of one or of `d`."""
    if len(values) not in (1, d):
        raise ValueError(f"{name!r} has {len(values)} values, but there are {d} predictors")
    return values if len(values) == d else [values[0]] * d
