"""The pickled form of results: a class name, a format version and plain data.

A stored object names no module but this one and holds nothing of pandas, so neither moving a class
nor upgrading pandas stops it from loading. To change the fields of a released class, raise
`FORMAT_VERSION` once per release and convert the older states in the class's `_migrated`.
"""

from copy import deepcopy
from typing import Any, ClassVar

import numpy as np
import pandas as pd

FORMAT_VERSION = 2


class Stored:
    """Base of every class whose instances end up in a pickled fit. Class names are unique."""

    _classes: ClassVar[dict[str, type["Stored"]]] = {}

    def __init_subclass__(cls) -> None:
        if cls.__module__.startswith("nprpy."):
            first = Stored._classes.setdefault(cls.__name__, cls)
            if first.__module__ != cls.__module__:
                raise TypeError(f"{first.__module__} already stores a class {cls.__name__}")

    def _state(self) -> dict[str, Any]:
        return self.__dict__

    def _set_state(self, state: dict[str, Any]) -> None:
        self.__dict__.update(state)

    @classmethod
    def _migrated(cls, state: dict[str, Any], version: int) -> dict[str, Any]:
        """Today's fields, from those that an older format stored."""
        return state

    def _migrated_within(self, owner: dict[str, Any]) -> None:
        """Take what an older format left out of this part from the fields of an `owner`."""
        for part in vars(self).values():
            if isinstance(part, Stored):
                part._migrated_within(owner)

    def __reduce__(self) -> tuple[Any, ...]:
        return restore, (type(self).__name__, FORMAT_VERSION, _plain(self._state()))

    def __copy__(self) -> "Stored":
        return restore(type(self).__name__, FORMAT_VERSION, dict(self._state()))

    def __deepcopy__(self, memo: dict[int, Any]) -> "Stored":
        return restore(type(self).__name__, FORMAT_VERSION, deepcopy(dict(self._state()), memo))


def restore(class_name: str, version: int, state: dict[str, Any]) -> Stored:
    """Rebuild a pickled object. Pickles refer to this function by name: it must not move."""
    if version > FORMAT_VERSION or class_name not in Stored._classes:
        raise ValueError(
            f"this {class_name} was stored by a newer nprpy (format {version}; this release reads "
            f"up to format {FORMAT_VERSION}): upgrade nprpy to load it"
        )
    cls = Stored._classes[class_name]
    instance = object.__new__(cls)
    instance._set_state(state if version == FORMAT_VERSION else cls._migrated(state, version))
    if version < FORMAT_VERSION:
        instance._migrated_within(state)
    return instance


def restore_factor(codes: Any, levels: list[Any], ordered: bool) -> pd.Categorical:
    """Rebuild a pickled factor. Pickles refer to this function by name: it must not move."""
    return pd.Categorical.from_codes(codes, pd.Index(levels), ordered=ordered)


def restore_frame(columns: list[Any], names: list[Any], index: Any) -> pd.DataFrame:
    """Rebuild a pickled frame. Pickles refer to this function by name: it must not move."""
    return pd.DataFrame(dict(enumerate(columns)), index=index).set_axis(names, axis=1)


class _Call:
    """Unpickles as the result of a call."""

    def __init__(self, function: Any, *args: Any) -> None:
        self.call = function, args

    def __reduce__(self) -> tuple[Any, ...]:
        return self.call


def _plain(value: Any) -> Any:
    if isinstance(value, pd.Categorical):
        return _Call(restore_factor, value.codes, value.categories.tolist(), value.ordered)
    if isinstance(value, pd.DataFrame):
        columns = [
            _plain(column.array) if column.dtype == "category" else np.asarray(column)
            for _, column in value.items()
        ]
        return _Call(restore_frame, columns, value.columns.tolist(), np.asarray(value.index))
    if type(value) is dict:
        return {key: _plain(item) for key, item in value.items()}
    if type(value) in (list, tuple):
        return type(value)(map(_plain, value))
    return value
