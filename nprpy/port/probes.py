"""What a run of the general form shows of each site: the kinds of its operands and result."""

from collections import defaultdict
from collections.abc import Callable, Hashable
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from nprpy._core.named import NamedArray
from nprpy._core.result import Result
from nprpy.port.runtime.operators import is_huge
from nprpy.port.runtime.subscripts import full_name, positions
from nprpy.port.runtime.values import is_scalar, names_of


class Kind(NamedTuple):
    #: "array" (a scalar has rank 0), "factor", "frame", "list", "dict", "fit", "function", "none",
    #: "empty" (a subscript that is left out) or "other".
    form: str
    rank: int = 0
    #: NumPy's letter, with "O" for text; for a factor, that of its levels.
    dtype: str = ""
    named: bool = False
    gaps: bool = False

    @property
    def is_number(self) -> bool:
        return self.form == "array" and self.dtype in ("f", "i", "b")

    @property
    def is_plain(self) -> bool:
        """Whether it is numbers that NumPy treats as R does: with no names and no NA."""
        return self.is_number and not self.named and not self.gaps

    @property
    def is_scalar(self) -> bool:
        return self.form == "array" and not self.rank

    @property
    def is_vector(self) -> bool:
        return self.form == "array" and self.rank == 1

    @property
    def is_column(self) -> bool:
        return self.form in ("array", "factor") and self.rank < 2

    def is_scalar_of(self, dtype: str) -> bool:
        return self.is_scalar and self.dtype == dtype

    @property
    def is_fixed(self) -> bool:
        """Whether no assignment in place can change it."""
        return self.is_scalar or self.form in ("fit", "function", "none")


class Sighting(NamedTuple):
    operands: tuple[Kind, ...]
    result: Kind
    #: What else the site's idiom depends on; see `_DETAILS`.
    detail: Any


Sightings = dict[str, set[Sighting]]
_FORMS = {list: "list", dict: "dict", type(None): "none", type(...): "empty"}


def kind_of(value: Any) -> Kind:
    if isinstance(value, str):
        return Kind("array", 0, "O")
    if is_scalar(value) or isinstance(value, np.ndarray | NamedArray):
        array = np.asarray(value)
        gaps = array.dtype.kind in "fO" and bool(np.any(pd.isna(array)))
        return Kind("array", array.ndim, array.dtype.kind, isinstance(value, NamedArray), gaps)
    if isinstance(value, pd.Categorical):
        return Kind("factor", 1, value.categories.dtype.kind, gaps=bool(value.isna().any()))
    if isinstance(value, pd.DataFrame):
        return Kind("frame", 2, named=value.index.is_unique)
    if isinstance(value, Result):
        return Kind("fit")
    return Kind(_FORMS.get(type(value), "function" if callable(value) else "other"))


def _pairing(result: Any, left: Any, sign: str, right: Any) -> str:
    """How two operands' shapes fit together, or "" if Python's operator would not serve."""
    if isinstance(result, float) and sign not in "+-*" and not np.isfinite(result):
        return ""  # on scalars, Python raises or turns complex
    if {kind_of(left).dtype, kind_of(right).dtype} == {"i"} and is_huge(result):
        return ""  # NumPy's whole numbers would overflow
    if isinstance(left, pd.Categorical) and isinstance(right, pd.Categorical):
        return "same" if left.dtype == right.dtype and len(left) == len(right) else ""
    a, b = np.shape(left), np.shape(right)
    if a == b or a in ((), (1,)) or b in ((), (1,)):
        return "same"
    return "rows" if a[0] == b[0] and {len(a), len(b)} == {1, 2} else ""


def _fits(x: Any, index: tuple[Any, ...]) -> bool:
    """Whether each subscript stays within its axis, and each mask is as long as that."""
    if not isinstance(x, np.ndarray | NamedArray | pd.Categorical | pd.DataFrame):
        return False
    shape = x.shape[1:] if isinstance(x, pd.DataFrame) and len(index) == 1 else x.shape
    if len(shape) != len(index):
        return False
    for own, n in zip(index, shape, strict=True):
        dtype = kind_of(own).dtype
        if isinstance(own, pd.Categorical):
            return False
        if dtype == "b" and np.shape(own) != (n,):
            return False
        if dtype in ("f", "i") and (np.abs(own).max(initial=0) > n or not len(positions(own, n))):
            return False
    return True


def _in_place(result: Any, x: Any, *index: Any, by: Any) -> bool:
    if not (isinstance(x, np.ndarray) and isinstance(result, np.ndarray) and _fits(x, index)):
        return False
    counts = [len(positions(own, n)) for own, n in zip(index, x.shape, strict=True)]
    shape = tuple(count for count, own in zip(counts, index, strict=True) if not is_scalar(own))
    return (x.shape, x.dtype) == (result.shape, result.dtype) and np.shape(by) in ((), shape)


def _column_fits(_: Any, x: Any, __: Any, by: Any) -> bool:
    return isinstance(x, pd.DataFrame) and np.shape(by) in ((), (len(x),))


def _member(result: Any, x: Any, name: Any) -> tuple[Any, bool, bool]:
    """The full name, whether `x` has it, and whether it holds positions."""
    if not isinstance(name, str):
        return None, False, False
    name = name if result is None else full_name(x, name)  # [[ takes no partial name
    if isinstance(x, Result):
        return name, True, name in x._positions
    return name, name in (names_of(x) or ()), False


def _columns(result: Any, /, *args: Any, **kwargs: Any) -> tuple[frozenset[str], bool]:
    """The columns of a call's frames, and whether its result has gaps where R would drop rows."""
    frames = [value for value in (*args, *kwargs.values()) if isinstance(value, pd.DataFrame)]
    pads = bool(args) and type(args[0]).__name__ in ("Svm", "Locfit") and kind_of(result).gaps
    return frozenset(str(name) for frame in frames for name in frame), pads


_DETAILS: dict[str, Callable[..., Hashable]] = {
    "op": _pairing,
    "at": lambda _, x, *index, **__: _fits(x, index),
    "replaced": _in_place,
    "with_item": _column_fits,
    "field": _member,
    "item": _member,
    "masked": lambda _, data, name, __: name in (names_of(data) or ()),
    "column_number": lambda _, data, name, __: name in data,
    "span": lambda result, *_: result[-1] >= result[0],
    "attach": lambda result, *_, **__: tuple(result),
    "reader": lambda result, *_, **__: bool(np.any(pd.isna(result))),
    "population": lambda result, x: result is x,
    "library": _columns,
}


class Probe:
    """Called in the place of a site's function, with the site's name in front."""

    def __init__(self) -> None:
        self.sightings: Sightings = defaultdict(set)

    def __call__(
        self, site: str, function: Callable[..., Any], /, *args: Any, **kwargs: Any
    ) -> Any:
        result = function(*args, **kwargs)
        describe = _DETAILS.get(site.partition(" ")[0])
        detail = describe(result, *args, **kwargs) if describe else None
        operands = tuple(map(kind_of, (*args, *kwargs.values())))
        self.sightings[site].add(Sighting(operands, kind_of(result), detail))
        return result
