"""What `lm` and `glm` fits share: the model frame, the design, and prediction on it."""

from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from nprpy._base.missing import NaAction, na_rule
from nprpy._core import printing
from nprpy._core.attributes import with_attributes
from nprpy._core.checks import flag, option, row_positions
from nprpy._core.coerce import to_floats
from nprpy._core.messages import warn
from nprpy._core.named import NamedArray
from nprpy._core.printing import Code
from nprpy._core.result import Result, lazy_field
from nprpy._core.types import Data, Floats, OrNone
from nprpy._formula.design import design_matrix
from nprpy._formula.frame import ModelFrame, Terms, in_data, model_frame
from nprpy._formula.scope import Scope
from nprpy._formula.update import Arguments
from nprpy._formula.variable import Rows
from nprpy._linear.fitting import LeastSquares
from nprpy._numerics.linear_algebra import serial_product


def linear_frame(
    formula: str,
    data: Data | None,
    subset: Data | None,
    weights: Data | None,
    offset: Data | None,
    na_action: NaAction,
) -> ModelFrame:
    """The model frame, with the `offset` argument added to the formula's offsets."""
    frame = model_frame(
        formula,
        data,
        subset=subset,
        weights=weights,
        extras=None if offset is None else {"offset": offset},
        na_action="na_fail" if na_rule(na_action) == "pass" else na_action,
        drop_unused_levels=True,
        allow_offset=True,
        private=False,
    )
    if offset is None:
        return frame
    extra = frame.extras["offset"]
    return frame._replace(offset=extra.copy() if frame.offset is None else frame.offset + extra)


def model_call(
    function: str, formula: str, given: dict[str, Any], family: str | None = None
) -> str:
    shown: dict[str, object] = {"formula": Code(formula), "family": family and Code(family)}
    for name, value in given.items():
        if value is not None:
            shown[name] = Code(name) if name == "data" else printing.in_data(value, name)
    return printing.call_text(function, shown)


def require_full_rank(solution: LeastSquares, names: tuple[str, ...], singular_ok: bool) -> None:
    if not flag(singular_ok, "singular_ok") and solution.rank < len(names):
        aliased = names[np.isnan(solution.coefficients).argmax()]
        raise ValueError(f"the column {aliased!r} is aliased, and 'singular_ok' is False")


class Predictors(NamedTuple):
    x: Floats
    offset: Floats | float
    rows: Rows


def prediction_frame(fit: Floats | NamedArray, se_fit: Floats | NamedArray) -> pd.DataFrame:
    """Predictions, with their limits or by term if they have them, and their standard errors."""
    columns = (
        fit.to_pandas() if isinstance(fit, NamedArray) else pd.DataFrame({"fit": fit.ravel("F")})
    )
    if isinstance(se_fit, NamedArray):
        return pd.DataFrame(columns).join(se_fit.to_pandas().add_prefix("se_fit."))
    return pd.DataFrame(columns).assign(se_fit=se_fit.ravel("F"))


class LinearFit(Result):
    """The fields common to `lm` and `glm`."""

    coefficients: NamedArray
    fitted_values: Floats
    residuals: Floats
    y: Floats
    df_residual: int
    assign: tuple[int, ...]
    offset: Floats | OrNone
    call: str
    terms: Terms
    _x: Floats
    _solution: LeastSquares
    _rows: Rows
    _offset_was_argument: bool
    _arguments: Arguments

    @property
    def rank(self) -> int:
        return self._solution.rank

    @lazy_field
    def x(self) -> NamedArray:
        """The design matrix."""
        return NamedArray(self._x, None, self._coefficient_names)

    @property
    def formula(self) -> str:
        return self.terms.formula

    @lazy_field
    def xlevels(self) -> dict[str, list[Any]]:
        return {p.name: list(p.levels) for p in self.terms.predictors if p.levels is not None}

    @property
    def _response_name(self) -> str:
        return self.terms.response.name if self.terms.response else ""

    @property
    def _coefficient_names(self) -> tuple[str, ...]:
        return self.coefficients.dimnames[0] or ()

    @property
    def _kept_names(self) -> tuple[str, ...]:
        """Those of the coefficients that are not aliased."""
        names, kept = self._coefficient_names, self._solution.kept
        return names if len(kept) == len(names) else tuple(names[j] for j in kept)

    @property
    def _omitted_count(self) -> int:
        return 0 if self._rows.omitted is None else len(self._rows.omitted)

    def _deviance(self) -> float:
        raise NotImplementedError

    def _dispersion(self) -> float:
        raise NotImplementedError

    @property
    def _dispersion_df(self) -> float:
        """The degrees of freedom of the dispersion; infinite if it is known."""
        return self.df_residual

    def _coef(self, complete: bool = True) -> NamedArray:
        """The coefficients; those of aliased columns are NaN, or left out unless `complete`."""
        if flag(complete, "complete"):
            return self.coefficients.copy()
        picked: NamedArray = self.coefficients[self._solution.kept]
        return picked

    def _fitted(self) -> Floats:
        return self._padded(self.fitted_values)

    def _padded(self, values: Floats) -> Floats:
        return np.array(self._rows.pad(values))

    def _leverages(self, weights: Floats | None) -> Floats:
        variances = self._solution.variances(self._x)
        leverages = variances if weights is None else variances * weights
        return np.where(leverages > 1 - 1e-14, 1.0, leverages)

    def _padded_leverages(self, weights: Floats | None, prior: Floats | None) -> Floats:
        """As in R, a row that ``na_exclude`` left out has leverage 0."""
        return np.nan_to_num(self._weighted_rows(self._leverages(weights), prior))

    def _weighted_rows(self, values: Floats, prior: Floats | None) -> Floats:
        """Padded values, without the rows of weight 0, which R's diagnostics leave out."""
        padded = self._padded(values)
        return padded if prior is None else padded[self._padded(prior) != 0]

    def _standardised(self, residuals: Floats, leverages: Floats) -> Floats:
        """Residuals over their standard errors; NaN where the leverage is 1."""
        with np.errstate(all="ignore"):
            errors = np.sqrt(self._dispersion() * (1 - leverages))
            return np.where(leverages < 1, residuals / errors, np.nan)

    def _predictors(self, newdata: Data | None, na_action: NaAction) -> Predictors:
        if newdata is None:
            return Predictors(self._x, 0.0 if self.offset is None else self.offset, self._rows)
        frame = self.terms.new_frame(newdata, na_action=na_action, private=False)
        x = design_matrix(frame).x
        offset = 0.0 if frame.offset is None else frame.offset
        if self._offset_was_argument:
            expression = self._arguments.values.get("offset")
            if not isinstance(expression, str):
                raise TypeError(
                    "'newdata' has no values for an 'offset' that was an array; "
                    "write it in the formula, as offset(...)"
                )
            scope = Scope(newdata, "newdata")
            extra = to_floats(in_data(expression, scope, self.terms.learned_offset), "offset")
            offset = offset + (extra if frame.rows.kept is None else extra[frame.rows.kept])
        if self.rank < x.shape[1] and not self._is_estimable(x):
            warn(
                "the fit is rank-deficient, and some predictions depend on which column was dropped"
            )
        return Predictors(x, offset, frame.rows)

    def _linear_predictor(self, at: Predictors) -> Floats:
        values = self._solution.combine(at.x)
        values += at.offset
        return values

    def _is_estimable(self, x: Floats) -> bool:
        """Whether new rows obey the linear relations that aliased columns of the design."""
        kept = self._solution.kept
        relation = np.linalg.lstsq(self._x[:, kept], self._x, rcond=None)[0]
        return not (np.abs(x[:, kept] @ relation - x) > 1e-6 * np.abs(self._x).max(axis=0)).any()

    def _term_columns(self, x: Floats, term: int) -> Floats:
        first = self.assign.index(term + 1)
        return x[:, first : first + self.assign.count(term + 1)]

    def _term_values(
        self, at: Predictors, terms: Any, scale: float
    ) -> tuple[NamedArray, NamedArray]:
        """Each term's centred share of the prediction, and its standard error."""
        labels = self.terms.labels
        wanted = np.arange(len(labels)) if terms is None else np.atleast_1d(terms)
        if wanted.dtype.kind in "UO":
            wanted = np.array([labels.index(option(t, "terms", labels)) for t in wanted.tolist()])
        chosen = row_positions(wanted, len(labels), "terms")
        centre = self._x.mean(axis=0) * self.terms.intercept
        kept = self._solution.kept
        owners = np.array(self.assign)[kept] - 1
        coefficients, inverse = self._solution.coefficients[kept], self._solution.inverse_factor()
        values, errors = np.empty((2, len(chosen), len(at.x)))
        for position, term in enumerate(chosen):
            own = owners == term
            centred = at.x.T[kept[own]] - centre[kept[own], None]
            values[position] = np.einsum("j,jk->k", coefficients[own], centred)
            # A square root of the term's block of the covariance, with no more rows than it has.
            whitened = serial_product(np.asarray(np.linalg.qr(inverse[own].T, mode="r")), centred)
            errors[position] = scale * np.sqrt(np.einsum("jk,jk->k", whitened, whitened))
        names = [labels[term] for term in chosen]
        constant = {"constant": float(centre[kept] @ coefficients)}
        table = with_attributes(NamedArray(at.rows.pad(values.T), None, names), constant)
        return table, NamedArray(at.rows.pad(errors.T), None, names)
