"""A fitted support vector machine: its fields and its predictions."""

import functools
import itertools
from typing import Any, ClassVar, cast

import numpy as np
import pandas as pd

from nprpy._base.missing import NaAction, na_exclude, na_rule
from nprpy._core import checks
from nprpy._core.attributes import attr, storable_factor, with_attributes
from nprpy._core.coerce import index_items
from nprpy._core.named import NamedArray
from nprpy._core.printing import label
from nprpy._core.result import Result, lazy_field
from nprpy._core.signature import python_name, r_call
from nprpy._core.types import Array, Bools, Column, Data, Floats, Ints, OrNone
from nprpy._formula.features import Features
from nprpy._formula.variable import Rows
from nprpy._svm.kernels import LINEAR
from nprpy._svm.machines import ONE_CLASS, Machines, class_probabilities
from nprpy._svm.sample import CENTRE, SCALE, standardised

_ALWAYS = (
    "call type kernel cost degree gamma coef0 nu epsilon sparse scaled x.scale y.scale nclasses "
    "levels tot.nSV nSV labels SV index rho compprob probA probB sigma coefs na.action"
)
_IF_COMPUTED = "accuracies tot.accuracy MSE tot.MSE scorrcoeff fitted decision.values residuals"


def _training_decisions(fit: "SvmFit") -> Floats | None:
    """They can take as long as the fit, and are often not wanted."""
    return None if fit._points is None else fit._machines.decide(fit._points)


class SvmFit(Result):
    """The fields of a support vector machine, and what it predicts."""

    call: str
    type: int
    kernel: int
    cost: float
    degree: int
    gamma: float
    coef0: float
    nu: float
    epsilon: float
    scaled: Bools
    x_scale: dict[str, NamedArray] | OrNone
    y_scale: dict[str, float] | OrNone
    compprob: bool
    probA: Floats | OrNone = None
    probB: Floats | OrNone = None
    sigma: float | OrNone = None
    accuracies: Floats | OrNone = None
    tot_accuracy: float | OrNone = None
    MSE: Floats | OrNone = None
    tot_MSE: float | OrNone = None
    scorrcoeff: float | OrNone = None
    _machines: Machines
    _features: Features
    _rows: Rows
    #: The response of a classification, and that of a regression.
    _factor: pd.Categorical | None
    _y: Floats | None
    #: The decision values at the training rows, unless ``fitted=False``.
    _decisions: Floats | None = cast(Any, functools.cached_property(_training_decisions))
    #: The scaled rows that they are computed from, which are not stored.
    _points: ClassVar[Floats | None] = None

    @property
    def sparse(self) -> bool:
        return False

    @property
    def na_action(self) -> Ints | OrNone:
        return None if self._rows.omitted is None else self._rows.omitted.copy()

    @property
    def nclasses(self) -> int:
        return len(self.labels)

    @property
    def tot_nSV(self) -> int:
        return len(self._machines.index)

    @lazy_field
    def levels(self) -> Array | OrNone:
        return None if self._factor is None else self._factor.categories.to_numpy(copy=True)

    @lazy_field
    def nSV(self) -> Ints:
        return np.zeros(2, np.int64) if self._factor is None else np.diff(self._machines.ends)

    @lazy_field
    def labels(self) -> Ints:
        return np.zeros(2, np.int64) if self._factor is None else self._machines.classes + 1

    @lazy_field
    def SV(self) -> NamedArray:
        return NamedArray(self._machines.vectors, None, self._features.names)

    @lazy_field
    def index(self) -> Ints:
        return self._machines.index

    @lazy_field
    def rho(self) -> Floats:
        return self._machines.rho

    @lazy_field
    def coefs(self) -> Floats:
        return self._machines.weights.T

    @lazy_field
    def fitted(self) -> Any:
        return None if self._decisions is None else self._outcomes(self._decisions)

    @lazy_field
    def decision_values(self) -> NamedArray | OrNone:
        return None if self._decisions is None else self._by_machine(self._decisions)

    @lazy_field
    def residuals(self) -> Floats | OrNone:
        return None if self._y is None or self.fitted is None else self._y - np.asarray(self.fitted)

    @lazy_field
    def _class_names(self) -> list[str]:
        levels = () if self._factor is None else index_items(self._factor.categories)
        return [label(levels[code]) for code in self._machines.classes]

    def _names(self) -> tuple[str, ...]:
        computed = [n for n in _IF_COMPUTED.split() if getattr(self, python_name(n)) is not None]
        return (*_ALWAYS.split(), *computed)

    @r_call(
        "e1071::predict.svm",
        refuses={"data": "write newdata=", "type": "leave it out, or write probability=True"},
    )
    def _predict(
        self,
        newdata: Data | None = None,
        decision_values: bool = False,
        probability: bool = False,
        *,
        na_action: NaAction = na_exclude,
    ) -> Any:
        """Predict classes, responses, or for one class whether a row belongs to it.

        Parameters
        ----------
        newdata : DataFrame or array_like, optional
            A vector is one column. By default the result is the fitted values.
        decision_values : bool
            Whether to attach the attribute ``"decision.values"``, with a column per machine.
        probability : bool
            Whether to attach the attribute ``"probabilities"``, and predict the most probable class
            in place of the vote's winner. It needs a classifier fitted with ``probability=True``.
        na_action : callable
            By default a row that lacks one of the model's variables gets a missing value.
            ``na_omit`` drops it, as R does.
        """
        decision_values = checks.flag(decision_values, "decision_values")
        probability = checks.flag(probability, "probability") and self._factor is not None
        if probability and not self.compprob:
            raise ValueError("'probability' needs an SVM that was fitted with probability=True")
        if newdata is not None:
            na_action = "na_exclude" if na_rule(na_action) == "pass" else na_action
            x, rows = self._features.at(newdata, na_action=na_action)
            decisions = self._decide(x)
        elif self._decisions is None:
            raise ValueError("'newdata' is needed, because the SVM was fitted with fitted=False")
        else:
            decisions, rows = self._decisions.copy(), self._rows

        attributes = {}
        if decision_values:
            attributes["decision.values"] = self._by_machine(rows.pad(decisions))
        winners = None
        if probability and self.probA is not None and self.probB is not None:
            chances = class_probabilities(decisions, self.probA, self.probB, self.nclasses)
            attributes["probabilities"] = NamedArray(rows.pad(chances), None, self._class_names)
            winners = self._machines.classes[chances.argmax(axis=1)]
        predictions: Column = rows.pad(self._outcomes(decisions, winners))
        return with_attributes(predictions, attributes) if attributes else predictions

    def _class_probabilities(self, newdata: Data | None) -> tuple[Floats, Array] | str:
        """The probabilities of a classifier that was fitted with ``probability=True``."""
        if self.levels is None:
            return "it was not fitted to a factor"
        if not self.compprob:
            return "fit it with probability=True"
        chances = attr(self._predict(newdata, probability=True), "probabilities").values
        shares = np.repeat(0 * chances[:, :1], len(self.levels), axis=1)
        shares[:, self._machines.classes] = chances
        return shares, self.levels

    def _decide(self, x: Floats) -> Floats:
        """The decision values at rows in the original units."""
        return self._machines.decide(standardised(x, self.scaled, self.x_scale))

    def _by_machine(self, decisions: Floats) -> NamedArray:
        pairs = ["/".join(pair) for pair in itertools.combinations(self._class_names, 2)]
        return NamedArray(decisions, None, pairs or ["/"])

    def _outcomes(self, decisions: Floats, winners: Ints | None = None) -> Column:
        if self._factor is not None:
            codes = self._machines.vote(decisions) if winners is None else winners
            return storable_factor(codes, self._factor.dtype)
        if self.type == ONE_CLASS:
            return decisions[:, 0] > 0
        if self.y_scale is None:
            return decisions[:, 0].copy()
        return decisions[:, 0] * self.y_scale[SCALE] + self.y_scale[CENTRE]

    def _fitted(self) -> Any:
        """The predictions for the training rows."""
        if self.fitted is None:
            raise ValueError("the SVM was fitted with fitted=False, so it has no fitted values")
        return self._rows.pad(self.fitted.copy())

    def _residuals(self) -> Floats:
        """The responses of a regression less its fitted values."""
        if self.residuals is None:
            raise ValueError("only a regression that was fitted with fitted=True has residuals")
        return np.array(self._rows.pad(self.residuals))

    def _coef(self) -> NamedArray:
        """The intercept and slopes of a single linear machine, in the units of the scaled data."""
        if self.kernel != LINEAR or len(self.rho) > 1:
            raise ValueError("coef() needs kernel='linear', and for classification two classes")
        names = self._features.names or map(str, range(1, self._features.width + 1))
        return NamedArray(
            np.append(-self.rho, self._machines.hyperplanes()), ["(Intercept)", *names]
        )
