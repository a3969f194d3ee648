"""R's attributes on arrays and factors, and the state of formula terms, which rides on them."""

import math
from typing import Any, TypeVar

import numpy as np
import pandas as pd

from nprpy._core.messages import suggestion
from nprpy._core.result import Record
from nprpy._core.signature import r_call
from nprpy._core.storage import restore_factor
from nprpy._core.types import Array, Floats

T = TypeVar("T")


class Term(Record):
    """What a term function such as `bs` or `lp` tells the model frame about its result."""

    #: The function's name.
    kind: str
    #: What the model reads, such as the bandwidth of ``lp``.
    settings: dict[str, Any]
    #: The keyword arguments that rebuild the same term from new data, such as a basis's knots.
    replay: dict[str, Any]
    #: How many leading positional arguments are data. Only they are passed again, beside `replay`.
    data_arguments: int


class AttributedArray(np.ndarray[Any, Any]):
    """An ndarray that can hold attributes. Whatever is computed from it has none."""

    def __array_wrap__(self, array: Any, context: Any = None, return_scalar: bool = False) -> Any:
        return array[()] if return_scalar else array.view(np.ndarray)

    def __getitem__(self, key: Any) -> Any:
        return self.view(np.ndarray)[key]

    def __repr__(self) -> str:
        return repr(self.view(np.ndarray))

    def __reduce__(self) -> tuple[Any, ...]:
        own = vars(self)
        return with_attributes, (
            self.view(np.ndarray),
            own.get("_attributes", {}),
            own.get("_term"),
        )


class _StorableFactor(pd.Categorical):
    """A factor whose pickle holds nothing of pandas, and so outlives its version."""

    def __reduce__(self) -> tuple[Any, ...]:
        if attributes := attributes_of(self):
            return with_attributes, (self.copy(), attributes)
        return restore_factor, (self.codes.copy(), self.categories.tolist(), self.ordered)


def storable_factor(codes: Array, dtype: pd.CategoricalDtype) -> pd.Categorical:
    """Predicted classes, from codes that are known to be valid. A code of -1 is missing."""
    return _StorableFactor.from_codes(codes, dtype=dtype, validate=False)


def with_attributes(value: T, attributes: dict[str, Any], term: Term | None = None) -> T:
    """Attach attributes to a newly made ndarray, `NamedArray` or factor."""
    carrier: Any = value.view(AttributedArray) if isinstance(value, np.ndarray) else value
    vars(carrier).update(_attributes=attributes, _term=term)
    attached: T = carrier
    return attached


def term_of(value: object) -> Term | None:
    """The term state that `value` carries, if any."""
    term: Term | None = getattr(value, "__dict__", {}).get("_term")
    return term


def attributes_of(value: object) -> dict[str, Any]:
    """The attributes that `value` carries. A result may declare a field ``_attributes``."""
    return dict(getattr(value, "_attributes", {}))


def places_of(series: object, count: int) -> Floats:
    """The x of values that come without one: a time series' times, or else 1, 2, …."""
    start, end, _ = attributes_of(series).get("tsp", (1, count, 1))
    return np.linspace(float(start), float(end), count)


def grid_shaped(values: Floats, newdata: object) -> Floats:
    """A value per row of `newdata`, with an axis per variable if that is from `expand_grid`."""
    # Asking a frame for an attribute that it lacks is slow, since it might be a column.
    attributes = getattr(newdata, "__dict__", {}).get("_attributes", {})
    shape = attributes.get("out.attrs", {}).get("dim", ())
    fills_grid = len(shape) > 1 and values.shape == (math.prod(shape),)
    return values.reshape(shape, order="F") if fills_grid else values


@r_call("base::attr", lacks={"exact": False})
def attr(x: object, which: str) -> Any:
    """One attribute of a value, as R's ``attr``.

    Parameters
    ----------
    x : object
        A value as nprpy returned it. Slicing or arithmetic gives a value without attributes.
    which : str
        The attribute's name in R, such as ``"probabilities"`` or ``"scaled:center"``.

    Returns
    -------
    object
        The attribute. Where R returns NULL for one that is absent, this raises `ValueError`.
    """
    present = attributes_of(x)
    if which not in present:
        cause = suggestion(which, present) if present else " Slicing and arithmetic drop them all."
        raise ValueError(f"'x' has no attribute {which!r}.{cause}")
    return present[which]
