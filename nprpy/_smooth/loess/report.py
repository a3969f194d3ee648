"""What R prints for a loess fit, and its comparison of fits."""

from collections.abc import Sequence

import numpy as np
import scipy

from nprpy._core.printing import format_number, label, signif
from nprpy._core.tables import Anova
from nprpy._core.types import Floats
from nprpy._smooth.loess.model import LoessParameters


def fit_text(call: str, n: int, enp: float, s: float, pars: LoessParameters) -> str:
    """What R prints of a fit."""
    scale = "Standard Error" if pars.family == "gaussian" else "Scale Estimate"
    return (
        f"Call:\n{call}\n\nNumber of Observations: {n} \n"
        f"Equivalent Number of Parameters: {format_number(round(enp, 2))} \n"
        f"Residual {scale}: {format_number(signif(s, 4))} "
    )


def settings_text(trace_hat: float, pars: LoessParameters) -> str:
    """What a summary prints below the fit."""
    trace = format_number(round(trace_hat, 2))
    iterations = f"\t    iterations = {pars.iterations}" if pars.family == "symmetric" else ""
    cell = f"\t  cell = {format_number(pars.cell)}" if pars.surface == "interpolate" else ""
    return (
        f"Trace of smoother matrix: {trace}  ({pars.trace_hat})\n\n"
        f"Control settings:\n  span     :  {format_number(pars.span)} \n"
        f"  degree   :  {pars.degree} \n  family   :  {pars.family}{iterations}\n"
        f"  surface  :  {pars.surface}{cell}\n  normalize:  {label(pars.normalize)}\n"
        f" parametric:  {' '.join(map(label, pars.parametric))}\n"
        f"drop.square:  {' '.join(map(label, pars.drop_square))} "
    )


def compare(calls: Sequence[str], statistics: Floats) -> Anova:
    """Cleveland and Devlin's approximate F test of each fit against the one before it.

    `statistics` has a row for each fit: its enp, s, δ₁ and δ₂.
    """
    enp, s, one, two = statistics.T
    largest = enp.argsort(kind="stable")[-1]
    squares, drop = s * s * one, np.abs(np.diff(one, prepend=np.nan))
    with np.errstate(all="ignore"):
        ratio = np.abs(np.diff(squares, prepend=np.nan)) / drop / s[largest] ** 2
        df = drop**2 / np.abs(np.diff(two, prepend=np.nan))
        denominator = one[largest] ** 2 / two[largest]
    models = [f"Model {i}: {call}".replace("\n    ", "") for i, call in enumerate(calls, start=1)]
    title = f"Analysis of Variance:   denominator df {format_number(round(denominator, 2))}"
    p = scipy.special.fdtrc(df, denominator, ratio)
    return Anova(
        heading="\n".join([*models, "", title, ""]),
        row_names=tuple(f"[{i + 1},]" for i in range(len(calls))),
        _columns={"ENP": enp.round(2), "RSS": squares, "F-value": ratio, "Pr(>F)": p},
    )
