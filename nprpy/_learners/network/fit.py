"""`nnet`: a neural network from a formula, or from inputs and targets."""

from typing import NamedTuple

import numpy as np
import pandas as pd

from nprpy._base.levels import from_codes, to_factor
from nprpy._base.missing import NaAction, na_omit
from nprpy._core import checks
from nprpy._core.calls import Code, call_text, in_data
from nprpy._core.coerce import column_names
from nprpy._core.limits import require_memory, require_time
from nprpy._core.messages import warn
from nprpy._core.named import NamedArray
from nprpy._core.signature import r_call
from nprpy._core.types import Data, Floats, Ints
from nprpy._formula import Rows, Variable, design_matrix, is_formula, model_frame, to_variable
from nprpy._formula.features import Features
from nprpy._learners.classes import class_names, require_two_classes
from nprpy._learners.network import kernels
from nprpy._learners.network.criterion import Criterion, weight_count, wire
from nprpy._learners.network.model import Nnet
from nprpy._learners.network.training import Stopping, train
from nprpy._random.generators import runif


class _Examples(NamedTuple):
    #: A column per case.
    x: Floats
    response: Variable
    w: Floats
    features: Features
    rows: Rows


@r_call("nnet::nnet", lacks=("contrasts",), aliases={"formula": "x"})
def nnet(
    x: Data,
    y: Data = None,
    weights: Data = None,
    size: int | None = None,
    Wts: Data = None,
    mask: Data = None,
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
    data: Data = None,
    subset: Data = None,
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
    examples = _examples(x, y, data, weights, subset, na_action)
    targets, names, present = _targets(examples.response)
    flags = {"linout": linout, "entropy": entropy, "softmax": softmax, "censored": censored}
    kind = _output_kind(flags, targets, len(present))

    count = weight_count(len(examples.x), hidden, len(targets), skip)
    what, way_out = f"a network of {count:,} weights", "use fewer hidden units or inputs"
    require_memory(count * (1.0 + 3 * Hess) * count, what, way_out)
    require_time(count * (4.0 + count * Hess) * len(examples.w), what, way_out)
    wiring = wire(len(examples.x), hidden, len(targets), skip, kind)
    penalties = _per_weight(decay, "decay", count, recycled=True)
    checks.number(penalties.min(), "decay", at_least=0)
    free = np.ones(count) if mask is None else 1.0 * (_per_weight(mask, "mask", count) != 0)
    if Wts is not None:
        start = _per_weight(Wts, "Wts", count)
    else:
        start = runif(count, -rang, rang) if checks.number(rang, "rang") > 0 else np.zeros(count)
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
    written = (
        {"x": x, "y": y}
        if terms is None
        else {"formula": Code(terms.formula), "data": Code("data")}
    )
    written |= {"weights": in_data(weights, "weights"), "size": hidden, "skip": skip or None}
    written |= {name: True for name, flag in flags.items() if flag}
    return Nnet(
        decay=float(penalties[0]) if np.size(decay) == 1 else penalties,
        value=value,
        wts=wts,
        convergence=int(ran_out),
        fitted_values=NamedArray(fitted, None, names),
        residuals=NamedArray(targets.T - fitted, None, names),
        call=call_text("nnet", written | {"decay": decay if penalties.any() else None}),
        Hessian=criterion.hessian(wts) + 2 * np.diag(penalties) if Hess else None,
        _wiring=wiring,
        _features=examples.features,
        _rows=examples.rows,
        _classes=classes if isinstance(classes, pd.Categorical) else None,
        _present=present,
    )


@r_call("nnet::class.ind")
def class_ind(cl: Data) -> NamedArray:
    """A column of 0 and 1 for each class, as R's ``class.ind``.

    Parameters
    ----------
    cl : array_like
        The classes.

    Examples
    --------
    >>> from nprpy import class_ind
    >>> class_ind(["b", "a"])
         a b
    [1,] 0 1
    [2,] 1 0
    """
    classes = to_factor(cl, "cl")
    count = len(classes.categories)
    require_memory(float(len(classes)) * count, f"{count:,} indicator columns", "use fewer classes")
    return NamedArray(
        1.0 * (classes.codes[:, None] == np.arange(count)), None, class_names(classes)
    )


def _examples(
    x: Data, y: Data, data: Data, weights: Data, subset: Data, na_action: NaAction
) -> _Examples:
    if is_formula(x):
        if y is not None and data is not None:
            raise TypeError("'y' cannot be given with a formula, which names the response")
        source = y if data is None else data
        frame = model_frame(x, source, subset=subset, weights=weights, na_action=na_action)
        design, skipped = design_matrix(frame), int(frame.terms.intercept)
        inputs = checks.require_finite(design.x[:, skipped:], "x")
        features = Features(
            names=design.names[skipped:],
            width=inputs.shape[1],
            terms=frame.terms,
            contrasts=True,
            arguments=None,
        )
        response, w, rows = frame.outcome(), frame.weights, frame.rows
    else:
        if data is not None or subset is not None or na_action is not na_omit:
            raise TypeError("'data', 'subset' and 'na_action' need a formula, but 'x' is not one")
        if y is None:
            raise TypeError("'y', the targets, is missing")
        inputs, response = checks.numeric_matrix(x, "x"), to_variable(y, "y")
        n = checks.same_length(x=inputs, y=response.values)
        features = Features(
            names=column_names(x), width=inputs.shape[1], terms=None, contrasts=True, arguments=None
        )
        w = None if weights is None else checks.prior_weights(weights, n)
        rows = Rows(n=n, kept=None, omitted=None, pads=False)
    if not inputs.size:
        raise ValueError(f"'x' must have rows and columns, but has shape {inputs.shape}")
    w = np.ones(rows.n) if w is None else w
    return _Examples(checks.for_kernel(inputs.T), response, w, features, rows)


def _targets(response: Variable) -> tuple[Floats, list[str] | None, Ints]:
    """A row of targets per output, the outputs' names, and the codes of the classes that occur."""
    name, values = response.name, response.values
    if isinstance(values, np.ndarray):
        targets = checks.for_kernel(checks.numeric_matrix(values, name).T)
        if not len(targets):
            raise ValueError(f"{name!r} has no columns")
        return targets, list(response.columns or ()) or None, np.empty(0, np.int64)
    if values.codes.min() < 0:
        raise ValueError(f"{name!r} has missing values, the first at [{values.codes.argmin()}]")
    names = class_names(require_two_classes(values, name))
    counts = np.bincount(values.codes, minlength=len(names))
    if empty := [names[k] for k in np.flatnonzero(counts == 0)]:
        warn(f"the groups {', '.join(map(repr, empty))} of {name!r} are empty")
    present = np.flatnonzero(counts)
    if len(present) == 2:
        return 1.0 * (values.codes == present[1:, None]), None, present
    return 1.0 * (values.codes == present[:, None]), [names[k] for k in present], present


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
    return np.resize(values, count) if len(values) == count else np.full(count, values[0])
