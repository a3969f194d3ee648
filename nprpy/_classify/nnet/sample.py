"""The inputs and targets of a network."""

from typing import NamedTuple

import numpy as np

from nprpy._base.factors import level_labels, to_factor
from nprpy._base.missing import NaAction, na_omit
from nprpy._classify.classes import require_two_classes
from nprpy._core import checks
from nprpy._core.coerce import column_names, units_per_day
from nprpy._core.limits import require_memory
from nprpy._core.messages import warn
from nprpy._core.named import NamedArray
from nprpy._core.signature import r_call
from nprpy._core.types import Data, Floats, Ints
from nprpy._formula.design import design_matrix
from nprpy._formula.features import Features
from nprpy._formula.frame import model_frame
from nprpy._formula.variable import Rows, Variable, to_classes, to_variable


class Examples(NamedTuple):
    """What a network is fitted to."""

    #: A column per case.
    x: Floats
    response: Variable
    w: Floats
    features: Features
    rows: Rows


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
    indicators, rows = np.zeros((len(classes), count)), np.flatnonzero(classes.codes >= 0)
    indicators.reshape(-1)[rows * count + classes.codes[rows]] = 1.0
    return NamedArray(indicators, None, level_labels(classes))


def read_examples(
    x: Data,
    y: Data | None,
    data: Data | None,
    weights: Data | None,
    subset: Data | None,
    na_action: NaAction,
) -> Examples:
    """The cases of ``(formula, data)`` or ``(x, y)``."""
    if isinstance(x, str):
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
            time_unit=0,
        )
        response, w, rows = frame.outcome(), frame.weights, frame.rows
    else:
        if data is not None or subset is not None or na_action is not na_omit:
            raise TypeError("'data', 'subset' and 'na_action' need a formula, but 'x' is not one")
        if y is None:
            raise TypeError("'y', the targets, is missing")
        inputs, response = checks.numeric_matrix(x, "x"), to_variable(y, "y")
        n = checks.same_length(x=inputs, y=response.values)
        if response.kind == "text":
            response = response._replace(values=to_classes(y, "y"))
        features = Features(
            names=column_names(x),
            width=inputs.shape[1],
            terms=None,
            contrasts=True,
            arguments=None,
            time_unit=units_per_day(x),
        )
        w = None if weights is None else checks.prior_weights(weights, n)
        rows = Rows(n=n, kept=None, omitted=None, pads=False)
    if not inputs.size:
        raise ValueError(f"'x' must have rows and columns, but has shape {inputs.shape}")
    w = np.ones(rows.n) if w is None else w
    return Examples(checks.for_kernel(inputs.T), response, w, features, rows)


def coded_targets(response: Variable) -> tuple[Floats, list[str] | None, Ints]:
    """A row of targets per output, the outputs' names, and the codes of the classes that occur."""
    name, values = response.name, response.values
    if isinstance(values, np.ndarray):
        targets = checks.for_kernel(checks.numeric_matrix(values, name).T)
        if not len(targets):
            raise ValueError(f"{name!r} has no columns")
        return targets, list(response.columns or ()) or None, np.empty(0, np.int64)
    codes = values.codes
    if np.count_nonzero(codes < 0):
        raise ValueError(f"{name!r} has missing values, the first at [{codes.argmin()}]")
    names = level_labels(require_two_classes(values, name))
    present = np.bincount(codes).nonzero()[0]
    if len(present) < len(names):
        empty = np.delete(np.array(names, object), present)
        warn(f"the groups {', '.join(map(repr, empty))} of {name!r} are empty")
    if len(present) == 2:
        return 1.0 * (codes == present[1:, None]), None, present
    what = f"the targets of {len(present):,} classes in {len(values):,} rows"
    require_memory(3.0 * len(present) * len(values), what, "merge classes, or make 'y' numeric")
    return 1.0 * (codes == present[:, None]), [names[k] for k in present.tolist()], present
