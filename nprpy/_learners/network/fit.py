"""`nnet`: a neural network from a formula, or from inputs and targets."""

import numpy as np
import pandas as pd

from nprpy._base.factors import from_codes
from nprpy._base.missing import NaAction, na_omit, na_rule
from nprpy._core import checks
from nprpy._core.limits import require_memory, require_time
from nprpy._core.named import NamedArray
from nprpy._core.printing import Code, call_text, in_data
from nprpy._core.signature import r_call
from nprpy._core.types import Data, Floats
from nprpy._formula.update import Arguments
from nprpy._learners.network import kernels
from nprpy._learners.network.criterion import Criterion, weight_count, wire
from nprpy._learners.network.examples import coded_targets, read_examples
from nprpy._learners.network.model import Nnet
from nprpy._learners.network.training import Stopping, train
from nprpy._random.generators import uniforms


@r_call("nnet::nnet", lacks=("contrasts",), aliases={"formula": "x"})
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
    written = (
        {"x": x, "y": y}
        if terms is None
        else {"formula": Code(terms.formula), "data": Code("data")}
    )
    written |= {"weights": in_data(weights, "weights"), "size": hidden, "skip": skip or None}
    written |= {name: True for name, flag in flags.items() if flag}
    again = {"data": y if data is None else data, "weights": weights, "subset": subset, **flags}
    again |= {"na_action": f"na_{na_rule(na_action)}", "size": hidden, "skip": skip, "rang": rang}
    again |= {"Hess": Hess, **stopping._asdict()}
    vectors = {"Wts": Wts, "mask": mask, "decay": decay}
    given = {name: np.array(value) for name, value in vectors.items() if value is not None}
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
        _features=examples.features._replace(arguments=terms and Arguments(again | given)),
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
