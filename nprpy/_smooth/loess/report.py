"""What R prints for a loess fit, and its comparison of fits."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

import numpy as np
import scipy

from nprpy._core.printing import format_number, label, signif
from nprpy._core.tables import Anova

if TYPE_CHECKING:
    from nprpy._smooth.loess.result import Loess


def fit_text(fit: "Loess") -> str:
    scale = "Standard Error" if fit.pars.family == "gaussian" else "Scale Estimate"
    return (
        f"Call:\n{fit.call}\n\nNumber of Observations: {fit.n} \n"
        f"Equivalent Number of Parameters: {format_number(round(fit.enp, 2))} \n"
        f"Residual {scale}: {format_number(signif(fit.s, 4))} "
    )


def summary_text(fit: "Loess") -> str:
    pars, trace = fit.pars, format_number(round(fit.trace_hat, 2))
    iterations = f"\t    iterations = {pars.iterations}" if pars.family == "symmetric" else ""
    cell = f"\t  cell = {format_number(pars.cell)}" if pars.surface == "interpolate" else ""
    return (
        f"{fit_text(fit)}\n"
        f"Trace of smoother matrix: {trace}  ({pars.trace_hat})\n\n"
        f"Control settings:\n  span     :  {format_number(pars.span)} \n"
        f"  degree   :  {pars.degree} \n  family   :  {pars.family}{iterations}\n"
        f"  surface  :  {pars.surface}{cell}\n  normalize:  {label(pars.normalize)}\n"
        f" parametric:  {' '.join(map(label, pars.parametric))}\n"
        f"drop.square:  {' '.join(map(label, pars.drop_square))} "
    )


def compare(fits: Sequence["Loess"]) -> Anova:
    """Cleveland and Devlin's approximate F test of each fit against the one before it."""
    if len(fits) < 2:
        raise ValueError("anova() of a loess fit needs another one to compare it with")
    for fit in fits:
        if type(fit) is not type(fits[0]):
            raise TypeError(f"anova() cannot compare a loess fit with a {type(fit).__name__}")
        if not np.array_equal(fit.y, fits[0].y):
            raise ValueError("anova() compares fits to the same response on the same rows only")
    enp, s, one, two = np.array([(f.enp, f.s, f.one_delta, f.two_delta) for f in fits]).T
    largest = enp.argsort(kind="stable")[-1]
    squares, drop = s * s * one, np.abs(np.diff(one, prepend=np.nan))
    with np.errstate(all="ignore"):
        ratio = np.abs(np.diff(squares, prepend=np.nan)) / drop / s[largest] ** 2
        df = drop**2 / np.abs(np.diff(two, prepend=np.nan))
        denominator = one[largest] ** 2 / two[largest]
    calls = [f"Model {i}: {fit.call}".replace("\n    ", "") for i, fit in enumerate(fits, start=1)]
    title = f"Analysis of Variance:   denominator df {format_number(round(denominator, 2))}"
    p = scipy.special.fdtrc(df, denominator, ratio)
    return Anova(
        heading="\n".join([*calls, "", title, ""]),
        row_names=tuple(f"[{i + 1},]" for i in range(len(fits))),
        _columns={"ENP": enp.round(2), "RSS": squares, "F-value": ratio, "Pr(>F)": p},
    )
