"""`nnet`, and the fitted network with its methods."""

import itertools
from typing import TYPE_CHECKING, Any, Literal, overload

import numpy as np
import pandas as pd

from nprpy._base.factors import from_codes
from nprpy._base.missing import NaAction, na_omit, na_rule
from nprpy._classify.classes import like, over_all_levels
from nprpy._classify.kernels import most_probable
from nprpy._classify.nnet import kernels
from nprpy._classify.nnet.kernels import CENSORED, ENTROPY, LINEAR, SOFTMAX
from nprpy._classify.nnet.network import (
    Criterion,
    Stopping,
    Wiring,
    coded_targets,
    read_examples,
    train,
    weight_count,
    wire,
)
from nprpy._classify.nnet.plot import draw_network
from nprpy._core import checks
from nprpy._core.limits import require_memory, require_time
from nprpy._core.named import NamedArray
from nprpy._core.printing import (
    Code,
    call_text,
    format_number,
    format_numbers,
    in_data,
    vector_text,
)
from nprpy._core.result import Result
from nprpy._core.signature import r_call
from nprpy._core.types import Array, Data, Floats, Ints, OrArray, OrNone
from nprpy._formula.features import Features, classifies_factors
from nprpy._formula.frame import Terms
from nprpy._formula.update import Arguments
from nprpy._formula.variable import Rows
from nprpy._graphics.parameters import Par
from nprpy._random.generators import uniforms
from nprpy._random.state import stream

if TYPE_CHECKING:
    from matplotlib.axes import Axes


_OPTIONS = {LINEAR: "linear output units", ENTROPY: "entropy fitting", SOFTMAX: "softmax modelling"}
_OPTIONS[CENSORED] = _OPTIONS[SOFTMAX]


class Nnet(Result):
    """A neural network with one hidden layer; `nnet` describes its fields."""

    decay: float | OrArray
    value: float
    wts: Floats
    convergence: int
    fitted_values: NamedArray
    residuals: NamedArray
    call: str
    Hessian: Floats | OrNone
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
    def lev(self) -> Array | OrNone:
        return None if self._levels is None else np.array(self._levels.categories)[self._present]

    @property
    def terms(self) -> Terms | OrNone:
        return self._features.terms

    @property
    def coefnames(self) -> Array | OrNone:
        return None if self.terms is None else np.array(self._features.names, object)

    @property
    def contrasts(self) -> dict[str, str] | OrNone:
        recipes = (
            [recipe for recipe in self.terms.predictors if recipe.levels] if self.terms else []
        )
        return {r.name: "contr.poly" if r.ordered else "contr.treatment" for r in recipes} or None

    @property
    def xlevels(self) -> dict[str, list[Any]] | OrNone:
        if self.terms is None:
            return None
        return {
            recipe.name: list(recipe.levels) for recipe in self.terms.predictors if recipe.levels
        }

    def _padded(self, values: NamedArray) -> NamedArray:
        return NamedArray(self._rows.pad(values.values.copy()), *values.dimnames)

    @overload
    def _predict(self, newdata: Data | None = ..., type: Literal["raw"] = ...) -> NamedArray: ...
    @overload
    def _predict(self, newdata: Data | None = ..., type: str = ...) -> Any: ...
    @r_call("nnet::predict.nnet")
    def _predict(self, newdata: Data | None = None, type: str = "raw") -> Any:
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

    def _predicted_classes(self, newdata: Data) -> Any:
        """The predicted classes; None in regression."""
        return None if self._levels is None else self._predict(newdata, "class")

    def _class_probabilities(self, newdata: Data | None) -> tuple[Floats, Array] | str:
        """The outputs of a network that was fitted to classes."""
        if self._levels is None:
            return "it was fitted to numbers; make the response a factor"
        shares = self._predict(newdata).values
        if shares.shape[1] == 1:
            shares = np.hstack([1 - shares, shares])
        shares = shares / shares.sum(axis=1, keepdims=True)  # logistic outputs need not sum to 1
        levels = self._levels.categories.to_numpy()
        return over_all_levels(shares, self._present, self._levels), levels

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


@classifies_factors
@r_call("nnet::nnet", lacks={"contrasts": None}, aliases={"formula": "x"})
def nnet(
    x: Data,
    y: Data | None = None,
    weights: Data | None = None,
    size: int | None = None,
    Wts: Data | None = None,
    mask: Data | None = None,
    linout: bool = False,
    entropy: bool = False,
    softmax: bool = False,
    censored: bool = False,
    skip: bool = False,
    rang: float = 0.7,
    decay: Data = 0,
    maxit: int = 100,
    Hess: bool = False,
    trace: bool = True,
    MaxNWts: int = 1000,
    abstol: float = 1e-4,
    reltol: float = 1e-8,
    *,
    data: Data | None = None,
    subset: Data | None = None,
    na_action: NaAction = na_omit,
) -> Nnet:
    """Fit a neural network with one hidden layer of logistic units, as R's ``nnet``.

    Parameters
    ----------
    x : str or array_like
        A formula, or the inputs with a row per case.
    y : array_like
        The targets, a column per output; after a formula, its data. A factor of two classes gets
        one output fitted by entropy, and a factor of more gets softmax outputs.
    weights : array_like or str, optional
        Case weights.
    size : int
        The number of hidden units. It may be 0 with `skip`.
    Wts : array_like, optional
        The first weights; by default ``runif(count, -rang, rang)``.
    mask : array_like of bool, optional
        Which weights are fitted.
    linout, entropy, softmax, censored : bool
        At most one of: linear outputs; maximum likelihood for logistic outputs; softmax outputs;
        and softmax outputs whose non-zero targets mark the possible classes. By default logistic
        outputs are fitted by least squares.
    skip : bool
        Also connect the inputs to the outputs.
    rang : float
        The range of the first weights.
    decay : float or array_like
        The penalty on the squared weights.
    maxit : int
        The most iterations.
    Hess : bool
        Keep the criterion's second derivatives.
    trace : bool
        Print the progress.
    MaxNWts : int
        R's cap on the number of weights. It is no limit here.
    abstol, reltol : float
        Stop when the criterion is below `abstol`, or falls by less than the share `reltol`.
    data, subset, na_action
        For a formula.

    Returns
    -------
    Nnet
        With `wts`, `value`, `convergence` (1 if `maxit` was reached), `fitted_values`,
        `residuals`, the layers' sizes `n`, and R's other fields.

    Notes
    -----
    The first weights, their order and the criterion are R's. The optimiser is also BFGS, but takes
    another path, so fits agree with R's only where the minimum is unique.

    References
    ----------
    Ripley, B. D. (1996). *Pattern Recognition and Neural Networks*, chapter 5. Cambridge.

    Examples
    --------
    >>> from nprpy import data, nnet, set_seed
    >>> set_seed(1)
    >>> nnet("Species ~ .", data("iris"), size=2, decay=0.01, trace=False)
    a 4-2-3 network with 19 weights
    inputs: Sepal.Length Sepal.Width Petal.Length Petal.Width
    output(s): Species
    options were - softmax modelling  decay=0.01
    """
    if size is None:
        raise TypeError("'size', the number of hidden units, is missing")
    hidden, skip = checks.integer(size, "size", at_least=0), checks.flag(skip, "skip")
    if hidden == 0 and not skip:
        raise ValueError("'size' is 0, so the network needs skip=True to have any connection")
    stopping = Stopping(
        checks.integer(maxit, "maxit", at_least=0, truncate=True),
        checks.number(abstol, "abstol", allow_inf=True),
        checks.number(reltol, "reltol", at_least=0),
        checks.flag(trace, "trace"),
    )
    checks.number(MaxNWts, "MaxNWts", allow_inf=True)
    Hess = checks.flag(Hess, "Hess")
    examples = read_examples(x, y, data, weights, subset, na_action)
    targets, names, present = coded_targets(examples.response)
    flags = {"linout": linout, "entropy": entropy, "softmax": softmax, "censored": censored}
    kind = _output_kind(flags, targets, len(present))

    count = weight_count(len(examples.x), hidden, len(targets), skip)
    what, way_out = f"a network of {count:,} weights", "use fewer hidden units or inputs"
    require_memory(count * (0.5 + 3 * Hess) * count, what, way_out)
    require_time(count * (4.0 + count * Hess) * len(examples.w), what, way_out)
    wiring = wire(len(examples.x), hidden, len(targets), skip, kind)
    penalties = _per_weight(decay, "decay", count, recycled=True)
    checks.number(penalties.min(), "decay", at_least=0)
    free = np.ones(count) if mask is None else 1.0 * (_per_weight(mask, "mask", count) != 0)
    if Wts is not None:
        start = _per_weight(Wts, "Wts", count)
    else:
        rang = checks.number(rang, "rang")
        start = -rang + 2 * rang * uniforms(count) if rang > 0 else np.zeros(count)
    if stopping.trace:
        print(f"# weights:  {count}" + ("" if mask is None else f" ({free.sum():.0f} variable)"))

    criterion = Criterion(wiring, examples.x, targets, examples.w)
    wts, value, ran_out = train(criterion, start, penalties, free, stopping)
    fitted, terms = wiring.predict(examples.x, wts), examples.features.terms
    classes = examples.response.values[:0] if len(present) else None
    if classes is None and kind >= kernels.ENTROPY:  # the targets' columns stand for classes
        levels = [0, 1] if len(targets) == 1 else range(1, len(targets) + 1)
        classes = from_codes(present, names if names and len(set(names)) == len(names) else levels)
        present = np.arange(len(classes.categories))
    written: dict[str, Any] = (
        {"x": x, "y": y}
        if terms is None
        else {"formula": Code(terms.formula), "data": Code("data")}
    )
    written |= {"weights": in_data(weights, "weights"), "size": hidden, "skip": skip or None}
    written |= {name: True for name, flag in flags.items() if flag}
    again: dict[str, Any] = {"x": x, "y": y}
    if terms is not None:
        again = {"data": y if data is None else data, "subset": subset}
        again["na_action"] = f"na_{na_rule(na_action)}"
    again |= {"weights": weights, **flags, "size": hidden, "skip": skip, "rang": rang}
    again |= {"Hess": Hess, **stopping._asdict()}
    vectors = {"Wts": Wts, "mask": mask, "decay": decay}
    given = {name: np.array(value) for name, value in vectors.items() if value is not None}
    return Nnet(
        decay=float(penalties[0]) if given["decay"].size == 1 else penalties,
        value=value,
        wts=wts,
        convergence=int(ran_out),
        fitted_values=NamedArray(fitted, None, names),
        residuals=NamedArray(targets.T - fitted, None, names),
        call=call_text("nnet", written | {"decay": decay if penalties.any() else None}),
        Hessian=criterion.hessian(wts) + 2 * np.diag(penalties) if Hess else None,
        _wiring=wiring,
        _features=examples.features._replace(arguments=Arguments(again | given)),
        _rows=examples.rows,
        _levels=classes if isinstance(classes, pd.Categorical) else None,
        _present=present,
    )


def _output_kind(flags: dict[str, bool], targets: Floats, class_count: int) -> int:
    chosen = [name for name, flag in flags.items() if checks.flag(flag, name)]
    if class_count:
        implied = "entropy" if class_count == 2 else "softmax"
        if others := [name for name in chosen if name != implied]:
            raise ValueError(
                f"{others[0]!r} cannot be used with {class_count} classes, which imply {implied}"
            )
        chosen = [implied]
    if chosen == ["softmax", "censored"]:
        chosen = ["censored"]
    if len(chosen) > 1:
        raise ValueError(f"{chosen[0]!r} and {chosen[1]!r} cannot both be True")
    kinds = dict(
        zip(flags, (kernels.LINEAR, *range(kernels.ENTROPY, kernels.CENSORED + 1)), strict=True)
    )
    kind = kinds[chosen[0]] if chosen else kernels.LOGISTIC
    if kind >= kernels.SOFTMAX and len(targets) < 2:
        raise ValueError(f"{chosen[0]!r} needs targets with two or more columns; see class_ind")
    if (kind >= kernels.ENTROPY and targets.min() < 0) or (
        kind == kernels.ENTROPY and targets.max() > 1
    ):
        bounds = "between 0 and 1" if kind == kernels.ENTROPY else "zero or more"
        raise ValueError(f"with {chosen[0]!r} the targets must be {bounds}")
    return kind


def _per_weight(value: Data, name: str, count: int, *, recycled: bool = False) -> Floats:
    values = checks.numeric_vector(value, name)
    if len(values) != count and not (recycled and len(values) == 1):
        raise ValueError(f"{name!r} has {len(values)} values, but there are {count} weights")
    return values.copy() if len(values) == count else np.full(count, values[0])
