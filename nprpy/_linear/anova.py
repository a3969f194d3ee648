"""Analyses of variance and deviance."""

import bisect
from collections.abc import Sequence
from typing import TYPE_CHECKING

import numpy as np
import scipy

from nprpy._core.checks import option
from nprpy._core.tables import Anova
from nprpy._core.types import Data, Floats
from nprpy._linear.scoring import score

if TYPE_CHECKING:
    from nprpy._linear.glm import Glm
    from nprpy._linear.lm import Lm


def significance(
    test: str, df: Floats, drop: Floats, dispersion: float, df_dispersion: float
) -> dict[str, Floats]:
    """The test of each `drop` in deviance on `df` degrees of freedom; both may be negative."""
    with np.errstate(all="ignore"):
        ratio = drop / df / dispersion
        ratio[(df == 0) | (ratio < 0)] = np.nan
    is_f, count = option(test, "test", ("F", "Chisq", "LRT")) == "F", np.abs(df)
    p: Data
    if is_f and df_dispersion < np.inf:
        p = scipy.special.fdtrc(count, float(df_dispersion), ratio)
    else:
        p = scipy.special.chdtrc(count, ratio * count)
    return {"F": ratio, "Pr(>F)": p} if is_f else {"Pr(>Chi)": p}


def _dispersion_df(fit: "Lm | Glm") -> float:
    is_fixed = getattr(getattr(fit, "family", None), "dispersion", None) == 1
    return np.inf if is_fixed else fit.df_residual


def _drops(values: Floats) -> Floats:
    return np.concatenate(([np.nan], values[:-1] - values[1:]))


def lm_terms(fit: "Lm", test: str) -> Anova:
    option(test, "test", ("F",))
    return sequential_table(fit, fit._deviance())


def sequential_table(fit: "Lm | Glm", residual_squares: float) -> Anova:
    """The F test of each term's sum of squares, after those of the terms before it."""
    labels = fit.terms.labels
    owners = np.array(fit.assign, dtype=np.intp)[fit._solution.kept]
    counts = np.bincount(owners, minlength=len(labels) + 1)[1:]
    shares = np.bincount(owners, fit._solution.effects**2, minlength=len(labels) + 1)[1:]
    present = np.flatnonzero(counts)
    df = np.append(counts[present], float(fit.df_residual))
    sums = np.append(shares[present], residual_squares).astype(float)
    dispersion = residual_squares / fit.df_residual if fit.df_residual else np.nan
    ratio, p = significance("F", df, sums, dispersion, fit.df_residual).values()
    ratio[-1] = p[-1] = np.nan
    with np.errstate(all="ignore"):
        columns = {"Df": df, "Sum Sq": sums, "Mean Sq": sums / df, "F value": ratio, "Pr(>F)": p}
    return Anova(
        heading=f"Analysis of Variance Table\n\nResponse: {fit._response_name}",
        row_names=(*(labels[term] for term in present), "Residuals"),
        _columns=columns,
    )


def glm_terms(fit: "Glm", test: str) -> Anova:
    labels = fit.terms.labels
    deviances, dfs = [fit.null_deviance], [fit.df_null]
    for count in range(1, len(labels) + 1):
        x = fit._x[:, : bisect.bisect(fit.assign, count)]
        part = (
            score(x, fit._response, fit.offset, fit.family, fit.control)
            if count < len(labels)
            else None
        )
        deviances.append(fit.deviance if part is None else part.final.deviance)
        dfs.append(fit.df_residual + (0 if part is None else fit.rank - part.solution.rank))
    left, df = np.array(deviances), np.array(dfs, dtype=np.float64)
    columns = {"Df": _drops(df), "Deviance": np.maximum(_drops(left), 0)}
    tests = significance(
        test, columns["Df"], columns["Deviance"], fit._dispersion(), _dispersion_df(fit)
    )
    return Anova(
        heading=(
            f"Analysis of Deviance Table\n\nModel: {fit.family.family}, link: {fit.family.link}\n\n"
            f"Response: {fit._response_name}\n\nTerms added sequentially (first to last)\n\n"
        ),
        row_names=("NULL", *labels),
        _columns=columns | {"Resid. Df": df, "Resid. Dev": left} | tests,
    )


def compare(fits: Sequence["Lm | Glm"], test: str) -> Anova:
    """Each fit against the one before it, with the dispersion of the largest."""
    first = fits[0]
    for fit in fits:
        if not isinstance(fit, type(first)) and type(fit) not in type(first).__bases__:
            raise TypeError(f"anova() cannot compare {first.call} with a {type(fit).__name__}")
        if not np.array_equal(fit.y, first.y):
            raise ValueError("anova() compares fits to the same response on the same rows only")
    df = np.array([fit.df_residual for fit in fits], dtype=np.float64)
    left = np.array([fit._deviance() for fit in fits])
    largest = fits[int(df.argmin())]
    tests = significance(
        test, _drops(df), _drops(left), largest._dispersion(), _dispersion_df(largest)
    )
    is_glm = hasattr(first, "family")
    names = (
        ("Resid. Df", "Resid. Dev", "Df", "Deviance")
        if is_glm
        else ("Res.Df", "RSS", "Df", "Sum of Sq")
    )
    models = [f"Model {i}: {fit.formula}" for i, fit in enumerate(fits, start=1)]
    return Anova(
        heading="\n".join([f"Analysis of {'Deviance' if is_glm else 'Variance'} Table\n", *models]),
        row_names=tuple(str(i + 1) for i in range(len(fits))),
        _columns=dict(zip(names, (df, left, _drops(df), _drops(left)), strict=True)) | tests,
    )
