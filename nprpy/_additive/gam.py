"""Generalised additive models."""

from collections.abc import Callable, Mapping
from typing import Any

import numpy as np

from nprpy._additive.local import LoessSmoothing
from nprpy._additive.plot import abscissae
from nprpy._additive.result import Gam
from nprpy._additive.scoring import Backfitter, GamControl, gam_control, local_scoring
from nprpy._additive.spline import SplineSmoothing
from nprpy._additive.terms import quadratic_suffixes
from nprpy._base.missing import NaAction, na_omit, na_rule
from nprpy._core import checks
from nprpy._core.messages import warn
from nprpy._core.named import NamedArray
from nprpy._core.printing import Code, call_text, in_data
from nprpy._core.signature import python_name, r_call
from nprpy._core.types import Data, Floats
from nprpy._formula.design import Design, design_matrix
from nprpy._formula.frame import ModelFrame
from nprpy._formula.syntax import argument_labels
from nprpy._formula.update import Arguments
from nprpy._linear.families import Family, to_family
from nprpy._linear.glm import family_text
from nprpy._linear.least_squares import LeastSquares
from nprpy._linear.model import linear_frame


@r_call(
    "gam::gam",
    lacks=("etastart", "mustart", "trace"),
    refuses={"offset": "write offset() in the formula"},
)
def gam(
    formula: str,
    family: Family | str | Callable[[], Family] = "gaussian",
    data: Data | None = None,
    weights: Data | None = None,
    subset: Data | None = None,
    na_action: NaAction = na_omit,
    start: Data | None = None,
    *,
    control: GamControl | Mapping[str, Any] | None = None,
    model: bool = True,
    method: str = "glm.fit",
    x: bool = False,
    y: bool = True,
    epsilon: float | None = None,
    bf_epsilon: float | None = None,
    maxit: int | None = None,
    bf_maxit: int | None = None,
) -> Gam:
    """Fit a generalised additive model by backfitting and local scoring, as R's ``gam::gam``.

    Parameters
    ----------
    formula : str
        As for `glm`, with `s` and `lo` terms. One inside an interaction is not smoothed.
    family : str or Family
    data : DataFrame or dict, optional
    weights, subset : array_like or str, optional
        A string is evaluated in `data`.
    na_action : callable or str
    start : array_like, optional
        Starting values for the parametric coefficients.
    control : GamControl or dict, optional
        From `gam_control`.
    model, x, y : bool
        These only size R's storage. A fit always has the fields `x` and `y`.
    method : {"glm.fit"}
    epsilon, bf_epsilon, maxit, bf_maxit : optional
        The arguments of `gam_control`, in place of `control`.

    Returns
    -------
    Gam

    Notes
    -----
    This is Hastie's package ``gam``, not ``mgcv``: each term's smoothness is given, not estimated.
    A fit that does not converge warns.

    References
    ----------
    Hastie and Tibshirani (1990), *Generalized Additive Models*.

    Examples
    --------
    >>> from nprpy import data, gam
    >>> fit = gam("Ozone ~ s(Solar.R) + lo(Wind) + Temp", data=data("airquality"))
    >>> round(fit.deviance), round(fit.df_residual, 2)
    (35180, 101.17)
    """
    checks.option(method, "method", ("glm.fit",))
    law = to_family(family)
    direct = {"epsilon": epsilon, "bf_epsilon": bf_epsilon, "maxit": maxit, "bf_maxit": bf_maxit}
    rule = _stopping_rule(control, {k: v for k, v in direct.items() if v is not None})
    frame = linear_frame(formula, data, subset, weights, None, na_action)
    response = law._response(frame.outcome(), frame.weights)
    design = design_matrix(frame)
    smooths = _smooth_terms(frame)
    has_loess = any(isinstance(smooth, LoessSmoothing) for smooth in smooths.values())
    columns, centre = _working_columns(design, smooths, frame.terms.intercept, not has_loess)
    with np.errstate(all="ignore"):
        eta = law.linkfun(law._starting_means(response))
    if start is not None:
        if len(start := checks.numeric_vector(start, "start")) != len(design.names):
            raise ValueError(f"'start' must have one value for each of {', '.join(design.names)}")
        eta = design.x @ start + (0.0 if frame.offset is None else frame.offset)

    backfitter = Backfitter(columns, list(smooths.values()), always_searching=has_loess)
    scored = local_scoring(backfitter, law, response, frame.offset, eta, rule)
    if not scored.converged:
        warn(f"gam: local scoring did not converge in {rule.maxit} rounds; raise 'maxit'")
    elif not scored.backfitting_converged:
        warn(f"gam: backfitting did not converge in {rule.bf_maxit} sweeps; raise 'bf_maxit'")
    fitted = tuple(
        smooth.finish(backfitter.partial_residuals(smooth)[0], term)
        for term, smooth in smooths.items()
    )
    solution = _uncentred(backfitter.solution(), centre)
    observations = int(np.count_nonzero(response.weights))
    shown = {
        "formula": Code(frame.terms.formula),
        "family": None if family_text(law) == "gaussian" else Code(family_text(law)),
        "data": None if data is None else Code("data"),
        "weights": in_data(weights, "weights"),
        "subset": in_data(subset, "subset"),
    }
    kept = {"data": data, "weights": weights, "subset": subset, "family": law, "control": rule}
    return Gam(
        coefficients=NamedArray(solution.coefficients, _coefficient_names(frame, design)),
        fitted_values=scored.final.mu,
        residuals=backfitter.residuals,
        y=response.y.copy(),
        family=law,
        linear_predictors=scored.final.eta,
        deviance=scored.final.deviance,
        iter=len(scored.sweeps),
        bf_iter=tuple(scored.sweeps),
        weights=backfitter.weights,
        prior_weights=response.weights,
        df_residual=observations - solution.rank - sum(smooth.df for smooth in fitted),
        df_null=observations - frame.terms.intercept,
        converged=scored.converged and scored.backfitting_converged,
        boundary=False,
        control=rule,
        assign=design.assign,
        offset=frame.offset,
        call=call_text("gam", shown),
        terms=frame.terms,
        _trials=response.trials,
        _x=design.x,
        _solution=solution,
        _smooths=fitted,
        _abscissae=abscissae(frame, data),
        _rows=frame.rows,
        _offset_was_argument=False,
        _arguments=Arguments(kept | {"na_action": "na_" + na_rule(na_action)}),
    )


def _stopping_rule(
    control: GamControl | Mapping[str, Any] | None, direct: dict[str, Any]
) -> GamControl:
    if not isinstance(control, GamControl | Mapping | None):
        raise TypeError(f"'control' must come from gam_control(), not be {control!r}")
    base = control._state() if isinstance(control, GamControl) else control or {}
    return gam_control(**{python_name(name): value for name, value in base.items()} | direct)


def _smooth_terms(frame: ModelFrame) -> dict[int, SplineSmoothing | LoessSmoothing]:
    """The smooths by their place among the terms, in R's order of fitting: `s` before `lo`."""
    smooths: dict[int, SplineSmoothing | LoessSmoothing] = {}
    for kind, smoothing in (("s", SplineSmoothing), ("lo", LoessSmoothing)):
        for position, (first, *others) in enumerate(frame.terms.terms):
            variable = frame.predictors[first]
            if not others and variable.term is not None and variable.term.kind == kind:
                settings = variable.term.settings
                smooths[position] = smoothing(variable.name, variable.numbers(), **settings)
    return smooths


def _working_columns(
    design: Design,
    smooths: Mapping[int, SplineSmoothing | LoessSmoothing],
    intercept: bool,
    rounds: bool,
) -> tuple[Floats, Floats]:
    """The design that is fitted, and what was subtracted from each of its columns.

    A smooth's columns are centred, or one far from zero would seem aliased with the intercept.
    """
    columns, centre = design.x.copy(order="F"), np.zeros(len(design.names))
    for j, number in enumerate(design.assign):
        if (smooth := smooths.get(number - 1)) is not None:
            if rounds and isinstance(smooth, SplineSmoothing):
                smooth.rounded.take(smooth.groups, out=columns[:, j], mode="clip")
            centre[j] = columns[:, j].sum() / len(columns) * intercept
    columns -= centre
    return columns, centre


def _uncentred(solution: LeastSquares, centre: Floats) -> LeastSquares:
    """The solution for the columns with `centre` added back. The first is the intercept."""
    if not centre.any():
        return solution
    coefficients, factor, kept = solution.coefficients, solution.factor.copy(), solution.kept
    coefficients[0] -= centre[kept] @ coefficients[kept]
    factor[0] += factor[0, 0] * centre[kept]
    return solution._replace(factor=factor)


def _coefficient_names(frame: ModelFrame, design: Design) -> list[str]:
    """The design's names, with those of a `lo` term's columns as R has them."""
    names = list(design.names)
    for variable in frame.predictors:
        if variable.term is None or variable.term.kind != "lo" or variable.name + "1" not in names:
            continue
        d, degree = variable.term.settings["d"], variable.term.settings["degree"]
        suffixes = quadratic_suffixes(d) if degree == 2 else argument_labels(variable.name)
        if len(suffixes) == variable.values.shape[1]:
            first = names.index(variable.name + "1")
            names[first : first + len(suffixes)] = [variable.name + suffix for suffix in suffixes]
    return names
