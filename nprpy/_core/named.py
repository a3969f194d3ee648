"""`NamedArray`: R's named vectors, matrices with dimnames, and tables."""

import itertools
from collections.abc import Iterable, Iterator, Sequence
from typing import Any

import numpy as np
import pandas as pd
from numpy.lib.mixins import NDArrayOperatorsMixin

from nprpy._core.messages import suggestion
from nprpy._core.printing import abridged, format_cells, html_table, matrix_text, vector_text
from nprpy._core.storage import Stored
from nprpy._core.types import Array, Data

Names = tuple[str, ...] | None

_MOST_PRINTED = 99_999


class NamedArray(Stored, NDArrayOperatorsMixin):
    """An array whose axes may carry names: an integer picks by position, a string by name.

    Arithmetic keeps the names, and anything else that an ndarray has (``.sum()``, ``.max()``)
    works on the bare values.

    Parameters
    ----------
    values : array_like
    *dimnames : sequence of str or None
        The names along each axis.
    headings : sequence of str, optional
        The names of the axes themselves. An array that has them prints as a table.

    Examples
    --------
    >>> from nprpy import NamedArray
    >>> sizes = NamedArray([1.5, 20], ["small", "large"])
    >>> 2 * sizes
    small large
        3    40
    >>> sizes["large"] == sizes[1] == 20
    True
    """

    values: Array
    dimnames: tuple[Names, ...]
    headings: tuple[str, ...] | None

    def __init__(
        self, values: Data, *dimnames: Iterable[str] | None, headings: Sequence[str] | None = None
    ) -> None:
        self.values = np.asarray(values)
        given = [None if names is None else tuple(names) for names in dimnames]
        self.dimnames = (*given, *[None] * (self.values.ndim - len(given)))
        self.headings = None if headings is None else tuple(headings)
        for names, length in zip(self.dimnames, self.values.shape, strict=True):
            if names is not None and len(names) != length:
                raise ValueError(f"'dimnames' has {len(names)} names for an axis of {length}")

    def _with_values(self, values: Array) -> "NamedArray":
        return NamedArray(values, *self.dimnames, headings=self.headings)

    @property
    def shape(self) -> tuple[int, ...]:
        return self.values.shape

    @property
    def ndim(self) -> int:
        return self.values.ndim

    @property
    def dtype(self) -> np.dtype[Any]:
        return self.values.dtype

    @property
    def T(self) -> "NamedArray":
        headings = self.headings and self.headings[::-1]
        return NamedArray(self.values.T, *self.dimnames[::-1], headings=headings)

    def copy(self) -> "NamedArray":
        """A writable copy."""
        return self._with_values(self.values.copy())

    def round(self, decimals: int = 0, out: None = None) -> "NamedArray":
        """The values rounded, under the same names."""
        return self._with_values(self.values.round(decimals, out))

    def __round__(self, ndigits: int = 0) -> "NamedArray":
        return self.round(ndigits)

    def to_pandas(self) -> Any:
        """A DataFrame for a matrix, and otherwise a Series."""
        headings = self.headings or ("",) * self.values.ndim
        axes: list[Any] = [
            pd.Index(range(length) if names is None else names, name=heading or None)
            for names, length, heading in zip(self.dimnames, self.shape, headings, strict=True)
        ]
        if len(axes) == 2:
            return pd.DataFrame(self.values, axes[0], axes[1], copy=True)
        index = axes[0] if len(axes) == 1 else pd.MultiIndex.from_product(axes)
        return pd.Series(self.values.ravel(), index, copy=True)

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> Array:
        return np.array(self.values, dtype=dtype, copy=copy)

    def __array_ufunc__(self, ufunc: np.ufunc, method: str, *inputs: Any, **kwargs: Any) -> Any:
        if any(isinstance(out, NamedArray) for out in kwargs.get("out", ())):
            del kwargs["out"]  # `a += 1` rebinds, as in R, so a fit's field stays as it was
        bare = [value.values if isinstance(value, NamedArray) else value for value in inputs]
        result = getattr(ufunc, method)(*bare, **kwargs)
        elementwise = method == "__call__" and ufunc.signature is None and "out" not in kwargs
        if elementwise and getattr(result, "shape", None) == self.shape:
            return self._with_values(result)
        return result

    def __getattr__(self, name: str) -> Any:
        if name.startswith("_") or name == "values" or not hasattr(np.ndarray, name):
            raise AttributeError(f"a NamedArray has no attribute {name!r}; pick by name with [...]")
        return getattr(self.values, name)

    def __len__(self) -> int:
        return len(self.values)

    def __iter__(self) -> Iterator[Any]:
        return (self[i] for i in range(len(self)))

    def __bool__(self) -> bool:
        return bool(self.values)

    def __float__(self) -> float:
        return float(self.values.item())

    def __int__(self) -> int:
        return int(self.values.item())

    def __format__(self, spec: str) -> str:
        return format(self.values.item(), spec) if spec else str(self)

    def __getitem__(self, key: Any) -> Any:
        keys = self._positions(key)
        picked = self.values[keys]
        if not isinstance(picked, np.ndarray):
            return picked.item() if isinstance(picked, np.generic) else picked
        kept = [
            axis
            for axis, key in enumerate(keys)
            if isinstance(key, slice) or (not isinstance(key, int) and np.ndim(key) == 1)
        ]
        if len(keys) != self.values.ndim or len(kept) != picked.ndim:
            return picked
        names = [_pick_names(self.dimnames[axis], keys[axis]) for axis in kept]
        if all(axis is None for axis in names):
            return picked
        whole = len(kept) == self.values.ndim
        return NamedArray(picked, *names, headings=self.headings if whole else None)

    def __setitem__(self, key: Any, value: Any) -> None:
        self.values[self._positions(key)] = value

    def _positions(self, key: Any) -> tuple[Any, ...]:
        keys = key if isinstance(key, tuple) else (key,)
        if any(key is None or key is Ellipsis for key in keys) or len(keys) > self.values.ndim:
            return keys
        keys = tuple(self._position(key, axis) for axis, key in enumerate(keys))
        used = sum(k.ndim if getattr(k, "dtype", None) == np.bool_ else 1 for k in keys)
        return keys + (slice(None),) * (self.values.ndim - used)

    def _position(self, key: Any, axis: int) -> Any:
        if isinstance(key, int | slice):
            return key
        if isinstance(key, str):
            names = self.dimnames[axis] or ()
            if key not in names:  # a coefficient's name may hold backticks
                names = tuple(name.replace("`", "") for name in names)
            if key not in names:
                raise KeyError(f"axis {axis} has no entry named {key!r}.{suggestion(key, names)}")
            return names.index(key)
        array = np.asarray(key)
        if array.dtype.kind in "UO":
            return np.array([self._position(name, axis) for name in array.tolist()], dtype=np.intp)
        return array if array.size else array.astype(np.intp)

    def _names(self) -> Names:
        return self.dimnames[0] if self.values.ndim == 1 else None

    def __str__(self) -> str:
        return self._report()

    def __repr__(self) -> str:
        return abridged(self._report())

    def _repr_html_(self) -> str | None:
        if not any(self.dimnames):
            return None
        table = self.to_pandas()
        return html_table(table if self.values.ndim == 2 else table.to_frame(""))

    def _report(self, digits: int = 7) -> str:
        """What R prints."""
        if self.values.size > _MOST_PRINTED and len(self) > 1:
            rows = max(_MOST_PRINTED * len(self) // self.values.size, 1)
            names = _pick_names(self.dimnames[0], slice(rows))
            head = NamedArray(self.values[:rows], names, *self.dimnames[1:], headings=self.headings)
            return f"{head._report(digits)}\n [ omitted {len(self) - rows} rows ]"
        if self.values.ndim <= 1:
            text = vector_text(format_cells(self.values, digits), self._names())
            return text if self.headings is None else f"{self.headings[0]}\n{text}"
        if self.values.ndim == 2:
            return matrix_text(self.values, *self.dimnames, digits=digits, headings=self.headings)
        return "\n".join(self._slice_reports(digits))

    def _slice_reports(self, digits: int) -> Iterator[str]:
        headings = self.headings and self.headings[:2]
        for backwards in itertools.product(*map(range, self.shape[:1:-1])):
            index = backwards[::-1]
            titles = []
            for axis, position in enumerate(index, start=2):
                names = self.dimnames[axis]
                name = str(position + 1) if names is None else names[position]
                titles.append(f"{self.headings[axis]} = {name}" if self.headings else name)
            layer = self.values.T[backwards].T
            text = matrix_text(layer, *self.dimnames[:2], digits=digits, headings=headings)
            yield f", , {', '.join(titles)}\n\n{text}\n"


def _pick_names(names: Names, key: Any) -> Names:
    if names is None:
        return None
    return names[key] if isinstance(key, slice) else tuple(np.array(names, dtype=object)[key])
