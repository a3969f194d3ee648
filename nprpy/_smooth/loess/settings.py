"""The settings of a loess fit."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from nprpy._core import checks
from nprpy._core.coerce import to_column
from nprpy._core.messages import warn
from nprpy._core.printing import Code, call_text
from nprpy._core.result import Result
from nprpy._core.signature import python_name, r_call
from nprpy._core.types import Bools, Data


class LoessControl(Result):
    """How a loess fit is computed."""

    _r_names = ("surface", "statistics", "trace.hat", "cell", "iterations")

    surface: str
    statistics: str
    trace_hat: str
    cell: float
    iterations: int

    def _code(self) -> Code:
        """The call that makes these options."""
        changed = {
            name: self[name] for name in self._r_names if self[name] != DEFAULT_CONTROL[name]
        }
        return Code(call_text("loess.control", changed))


class LoessParameters(Result):
    """The model and computation of a loess fit: its field ``pars``."""

    _r_names = (
        *("span", "degree", "normalize", "parametric", "drop.square", "surface", "cell"),
        *("family", "trace.hat", "iterations"),
    )

    span: float
    degree: int
    normalize: bool
    parametric: Bools
    drop_square: Bools
    surface: str
    cell: float
    family: str
    trace_hat: str
    iterations: int
    statistics: str


@r_call("stats::loess.control", lacks=("iterTrace",))
def loess_control(
    surface: str = "interpolate",
    statistics: str = "approximate",
    trace_hat: str = "exact",
    cell: float = 0.2,
    iterations: int = 4,
) -> LoessControl:
    """How `loess` computes its fit, as R's ``loess.control``.

    Parameters
    ----------
    surface : {"interpolate", "direct"}
        Fit at the vertices of a k-d tree and interpolate, or fit at every point. Only the second
        extrapolates.
    statistics : {"approximate", "exact", "none"}
        How the traces δ₁ and δ₂ behind `s` and `enp` are found. With ``"none"`` all four are NaN.
    trace_hat : {"exact", "approximate"}
        How the smoother matrix's trace is found. It is irrelevant, and the trace exact, on the
        direct surface and with exact statistics.
    cell : float
        A cell of the tree is cut while it holds more than ``n * span * cell`` observations.
    iterations : int
        The number of fits for ``family="symmetric"``.

    Returns
    -------
    LoessControl

    Examples
    --------
    >>> from nprpy import loess_control
    >>> loess_control(surface="d").surface
    'direct'
    """
    return LoessControl(
        surface=checks.option(surface, "surface", ("interpolate", "direct")),
        statistics=checks.option(statistics, "statistics", ("approximate", "exact", "none")),
        trace_hat=checks.option(trace_hat, "trace_hat", ("exact", "approximate")),
        cell=checks.number(cell, "cell", above=0),
        iterations=checks.integer(iterations, "iterations", at_least=1, at_most=10_000),
    )


DEFAULT_CONTROL = loess_control()


def merged_control(
    control: LoessControl | Mapping[str, Any] | None, direct: dict[str, Any]
) -> LoessControl:
    """The options in `control`, or those that were passed directly."""
    if control is None:
        return loess_control(**direct) if direct else DEFAULT_CONTROL
    if direct:
        name = next(iter(direct))
        raise TypeError(f"R would ignore {name!r} beside 'control'; pass it to loess_control()")
    if isinstance(control, Mapping):
        return loess_control(**{python_name(name): value for name, value in control.items()})
    if not isinstance(control, LoessControl):
        raise TypeError(f"'control' must come from loess_control(), not be {control!r}")
    return control


def chosen_predictors(choice: Data, name: str, predictors: tuple[str, ...]) -> Bools:
    """The mask of the predictors that `choice` picks by name, by position or as a mask."""
    if isinstance(choice, (bool, np.bool_)):
        return np.array([choice] * len(predictors))
    column = np.atleast_1d(to_column(choice, name))
    if column.dtype == object:
        column = np.array([predictors.index(checks.option(v, name, predictors)) for v in column])
    mask = np.zeros(len(predictors), dtype=bool)
    if column.dtype != bool and (column == len(mask)).any():
        raise ValueError(f"{name!r} counts the predictors from 0, and there are {len(mask)}")
    mask[checks.row_positions(column, len(mask), name)] = True
    return mask


def coefficient_count(degree: int, drop_square: list[bool]) -> int:
    """The number of terms in the local polynomial."""
    d = len(drop_square)
    return (1, d + 1, (d + 1) * (d + 2) // 2 - sum(drop_square))[degree]


def loess_parameters(
    names: tuple[str, ...],
    span: float | None,
    enp_target: float | None,
    degree: int,
    parametric: Data,
    drop_square: Data,
    normalize: bool,
    family: str,
    control: LoessControl,
) -> LoessParameters:
    """The checked arguments of `loess`, for the predictors with these `names`."""
    degree = checks.integer(degree, "degree", at_least=0, at_most=2)
    parametric = chosen_predictors(parametric, "parametric", names)
    drop_square = chosen_predictors(drop_square, "drop_square", names)
    if all(parametric.tolist()):
        raise ValueError("'parametric' must leave at least one predictor local")
    if (degree < 2 or len(names) == 1) and any(drop_square.tolist()):
        raise ValueError("'drop_square' needs degree 2 and more than one predictor")
    if enp_target is not None and span is not None:
        warn("both 'span' and 'enp_target' are given: 'span' will be used")
    elif enp_target is not None:
        target = checks.number(enp_target, "enp_target", above=0)
        span = 1.2 * coefficient_count(degree, drop_square.tolist()) / target
    family = checks.option(family, "family", ("gaussian", "symmetric"))
    # The approximate formulas were never fitted to local constants.
    is_unfitted = degree == 0 and control.statistics == "approximate"
    statistics = "exact" if is_unfitted else control.statistics
    is_exact = statistics == "exact" or control.surface == "direct"
    return LoessParameters(
        span=0.75 if span is None else checks.number(span, "span", above=0),
        degree=degree,
        normalize=checks.flag(normalize, "normalize"),
        parametric=parametric,
        drop_square=drop_square,
        surface=control.surface,
        cell=control.cell,
        family=family,
        trace_hat="exact" if is_exact else control.trace_hat,
        iterations=control.iterations if family == "symmetric" else 1,
        statistics=statistics,
    )
