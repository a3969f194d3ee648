"""A fitted network and its methods."""

import itertools
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from nprpy._classify.vote_kernels import most_probable
from nprpy._core import checks
from nprpy._core.named import NamedArray
from nprpy._core.printing import format_number, format_numbers, vector_text
from nprpy._core.result import Result
from nprpy._core.signature import r_call
from nprpy._core.types import Array, Data, Floats, Ints
from nprpy._formula import Rows, Terms
from nprpy._formula.features import Features
from nprpy._graphics.parameters import Par
from nprpy._learners.classes import like
from nprpy._learners.network.criterion import Wiring
from nprpy._learners.network.diagram import draw_network
from nprpy._learners.network.kernels import CENSORED, ENTROPY, LINEAR, SOFTMAX
from nprpy._random.state import stream

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_OPTIONS = {LINEAR: "linear output units", ENTROPY: "entropy fitting", SOFTMAX: "softmax modelling"}
_OPTIONS[CENSORED] = _OPTIONS[SOFTMAX]


class Nnet(Result):
    """A neural network with one hidden layer; `nnet` describes its fields."""

    decay: float | Floats
    value: float
    wts: Floats
    convergence: int
    fitted_values: NamedArray
    residuals: NamedArray
    call: str
    Hessian: Floats | None
    _wiring: Wiring
    _features: Features
    _rows: Rows
    #: An empty factor like the response, and the codes of the classes that have outputs.
    _levels: pd.Categorical | None
    _present: Ints

    def _names(self) -> tuple[str, ...]:
        names = "n nunits nconn conn nsunits decay entropy softmax censored value wts convergence"
        optional = "fitted.values residuals lev call Hessian terms coefnames contrasts xlevels"
        return tuple(name for name in f"{names} {optional}".split() if self[name] is not None)

    @property
    def n(self) -> Ints:
        return np.array([self._wiring.inputs, self._wiring.hidden, self._wiring.outputs])

    @property
    def nunits(self) -> int:
        return self._wiring.units

    @property
    def nconn(self) -> Ints:
        return self._wiring.starts.copy()

    @property
    def conn(self) -> Ints:
        return self._wiring.sources.copy()

    @property
    def nsunits(self) -> int:
        return self.nunits - self._wiring.outputs * (self._wiring.kind == LINEAR or self.softmax)

    @property
    def entropy(self) -> bool:
        return self._wiring.kind == ENTROPY

    @property
    def softmax(self) -> bool:
        return self._wiring.kind >= SOFTMAX

    @property
    def censored(self) -> bool:
        return self._wiring.kind == CENSORED

    @property
    def lev(self) -> Array | None:
        return None if self._levels is None else np.array(self._levels.categories)[self._present]

    @property
    def terms(self) -> Terms | None:
        return self._features.terms

    @property
    def coefnames(self) -> Array | None:
        return None if self.terms is None else np.array(self._features.names, object)

    @property
    def contrasts(self) -> dict[str, str] | None:
        recipes = (
            [recipe for recipe in self.terms.predictors if recipe.levels] if self.terms else []
        )
        return {r.name: "contr.poly" if r.ordered else "contr.treatment" for r in recipes} or None

    @property
    def xlevels(self) -> dict[str, list[Any]] | None:
        if self.terms is None:
            return None
        return {
            recipe.name: list(recipe.levels) for recipe in self.terms.predictors if recipe.levels
        }

    def _padded(self, values: NamedArray) -> NamedArray:
        return NamedArray(self._rows.pad(values.values.copy()), *values.dimnames)

    @r_call("nnet::predict.nnet")
    def _predict(
        self, newdata: Data | None = None, type: str = "raw"
    ) -> NamedArray | pd.Categorical:
        """The network's outputs, a row per case, or its classes.

        Parameters
        ----------
        newdata : DataFrame or matrix, optional
            By default the training rows. A vector is one case, unless there is only one input.
        type : {"raw", "class"}
            ``"class"`` needs a fit to classes. Near ties are drawn at random, as by ``max.col``.
        """
        kind = checks.option(type, "type", ("raw", "class"))
        if newdata is None:
            outputs = self._fitted()
        else:
            x, _ = self._features.at(newdata, vector_is_row=self._features.width > 1)
            values = self._wiring.predict(checks.for_kernel(x.T), self.wts.copy())
            outputs = NamedArray(values, *self.fitted_values.dimnames)
        if kind == "raw":
            return outputs
        if self._levels is None:
            raise ValueError('type="class" needs a fit to a factor, or by entropy or softmax')
        codes = np.where(outputs.values[:, 0] > 0.5, self._present[1], self._present[0])
        if self._wiring.outputs > 1:
            codes[:] = -1
            with stream() as state:
                most_probable(state, outputs.values, self._present, codes)
        return like(self._levels, np.where(np.isnan(outputs.values[:, 0]), -1, codes))

    @r_call()
    def _fitted(self) -> NamedArray:
        """The outputs for the training rows."""
        return self._padded(self.fitted_values)

    @r_call()
    def _residuals(self) -> NamedArray:
        """The targets less the outputs."""
        return self._padded(self.residuals)

    @r_call("nnet::coef.nnet")
    def _coef(self) -> NamedArray:
        """The weights, named as ``i2->h1``."""
        names, wiring = self._wiring.unit_names(), self._wiring
        links = zip(wiring.sources.tolist(), wiring.targets().tolist(), strict=True)
        return NamedArray(
            self.wts.copy(), [f"{names[start]}->{names[end]}" for start, end in links]
        )

    @r_call("stats::update")
    def _update(self, formula: str | None = None, **changes: Any) -> "Nnet":
        """Refit with a `formula` in which ``.`` is what stood there, or with other arguments."""
        from nprpy._learners.network.fit import nnet  # which imports this module

        return self._features.refit(nnet, formula, changes)

    @r_call("nnet::summary.nnet")
    def _summary(self) -> "NnetSummary":
        """The network, printed with its weights."""
        return NnetSummary(**self._state())

    @r_call()
    def _plot(self, *, ax: "Axes | None" = None, **pars: Par) -> None:
        """Draw the units, joined by lines as thick as their weights are large.

        Parameters
        ----------
        ax : matplotlib axes, optional
        **pars
            Graphical parameters. `col` gives the colours of positive and of negative weights.
        """
        response = self.terms and self.terms.response
        outputs = self.fitted_values.dimnames[1] or ((response.name,) if response else None)
        draw_network(self._wiring, self.wts, self._features.names, outputs, ax, pars)

    def _heading(self) -> tuple[str, str]:
        options = ["skip-layer connections"] * self._wiring.skip
        options += [_OPTIONS[self._wiring.kind]] if self._wiring.kind in _OPTIONS else []
        decay = np.ravel(self.decay)[0]
        listed = "".join(f" {option} " for option in options)
        return (
            f"a {'-'.join(map(str, self.n))} network with {len(self.wts)} weights",
            f"options were -{listed}" + (f" decay={format_number(decay)}" if decay > 0 else ""),
        )

    def _report(self) -> str:
        size, options = self._heading()
        if self.terms is None or self.terms.response is None:
            return f"{size}\n{options}"
        inputs = " ".join(self._features.names or ())
        return f"{size}\ninputs: {inputs} \noutput(s): {self.terms.response.name} \n{options}"


class NnetSummary(Nnet):
    """A network that prints its weights, unit by unit."""

    def _report(self) -> str:
        cells, names = format_numbers(self.wts.round(2)), self._coef().dimnames[0] or ()
        width = max(map(len, cells))
        cells = [cell.rjust(width) for cell in cells]
        spans = itertools.pairwise(self._wiring.starts[1 + self._wiring.inputs :].tolist())
        return "\n".join(
            [*self._heading(), *(vector_text(cells[a:b], names[a:b]) for a, b in spans)]
        )
