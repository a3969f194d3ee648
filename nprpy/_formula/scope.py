"""Where a formula's names are found: in the data, the caller's scope, and R's functions."""

import contextlib
import difflib
import functools
import pkgutil
import sys
from collections.abc import Callable, Collection, Iterator, Mapping
from contextvars import ContextVar
from types import CodeType, ModuleType
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from nprpy._core.coerce import (
    column_at,
    column_names,
    index_items,
    is_frame,
    require_same_times,
    units_per_day,
)
from nprpy._core.messages import suggestion, users_frame
from nprpy._core.named import NamedArray
from nprpy._core.signature import python_name
from nprpy._core.storage import Stored
from nprpy._formula.functions import FUNCTIONS

_PACKAGES = ("base", "stats", "splines", "locfit", "gam", "MASS")
_DEFAULTS = {"pi": np.pi, "T": True, "F": False, "nan": np.nan, "inf": np.inf}
_ABSENT = object()


class Table:
    """The columns of a frame, a mapping or a named matrix, by their names as text."""

    def __init__(self, data: Any, argument: str) -> None:
        self.data = data
        self.argument = argument
        #: What fetches each column: its position in a pandas frame, and otherwise its own key.
        self.keys: Mapping[str, Any] = {}
        self.repeated: Collection[str] = ()
        if data is None:
            return
        keys: Any
        if is_pandas := isinstance(data, pd.DataFrame):
            keys = index_items(data.columns)
        elif isinstance(data, Mapping):
            keys = list(data)
        elif (keys := column_names(data)) is None:
            kind = type(data).__name__
            raise TypeError(f"{argument!r} must be a data frame or a dict of columns, not a {kind}")
        self.keys = {str(key): j if is_pandas else key for j, key in enumerate(keys)}
        if len(self.keys) < len(keys):
            names = pd.Index(map(str, keys))
            self.repeated = set(names[names.duplicated()])

    def column(self, name: str) -> Any:
        if name in self.repeated:
            raise ValueError(f"{self.argument!r} has more than one column named {name!r}")
        if isinstance(self.data, pd.DataFrame):
            return column_at(self.data, self.keys[name])
        return (
            self.data[:, name] if isinstance(self.data, NamedArray) else self.data[self.keys[name]]
        )

    def lookup(self, path: str) -> Any:
        """The column that `path` names, or a member of the one that it starts with."""
        if path in self.keys:
            return self.column(path)
        name = path
        while name and name not in self.keys:
            name = name.rpartition(".")[0]
        if not name:
            return _ABSENT
        column = self.column(name)
        return member(
            pd.Series(column) if isinstance(self.data, pd.DataFrame) else column,
            path[len(name) + 1 :],
        )


def member(owner: Any, path: str) -> Any:
    """``owner.path``, where a column of a frame wins over an attribute and may hold dots."""
    if not path:
        return owner
    if is_frame(owner) or isinstance(owner, Mapping):
        table = Table(owner, "data")
        if (found := table.lookup(path)) is not _ABSENT:
            return found
        if not hasattr(owner, path.partition(".")[0]):
            raise ValueError(f"column {path!r} is not found.{suggestion(path, table.keys)}")
    first, _, rest = path.partition(".")
    if not hasattr(owner, first):
        raise ValueError(f"{first!r} is not found in a {type(owner).__name__}")
    return member(getattr(owner, first), rest)


class Locals(NamedTuple):
    """What a formula took from the variables of the function that fitted it."""

    owner: CodeType | None
    values: dict[str, Any]


_NO_LOCALS = Locals(None, {})
_inherited = ContextVar("inherited", default=_NO_LOCALS)


@contextlib.contextmanager
def inheriting(own: Locals) -> Iterator[None]:
    """Let a refit find them again, as R does in a formula's environment."""
    token = _inherited.set(own)
    try:
        yield
    finally:
        _inherited.reset(token)


class Functions(Stored):
    """The caller's functions that a formula used, and its `Locals`.

    A pickle keeps only where the importable functions live: one would drag along whatever it
    closes over. All else is looked up in the caller's scope again.
    """

    local = _NO_LOCALS

    def __init__(self) -> None:
        self.live: dict[str, Callable[..., Any]] = {}
        self.paths: dict[str, str | None] = {}

    def add(self, name: str, function: Callable[..., Any]) -> None:
        self.live[name] = function
        module = getattr(function, "__module__", None) or "numpy"  # older ufuncs name no module
        public = getattr(function, "__name__", "")
        importable = getattr(sys.modules.get(module), public, None) is function
        if getattr(sys.modules["nprpy"], public, None) is function:
            module = "nprpy"  # its private modules may move
        self.paths[name] = f"{module}:{public}" if importable and module != "__main__" else None

    def get(self, name: str) -> Callable[..., Any] | None:
        if name in self.live or (path := self.paths[name]) is None:
            return self.live.get(name)
        found: Callable[..., Any] = pkgutil.resolve_name(path)
        return found

    def _state(self) -> dict[str, Any]:
        return {"live": {}, "paths": self.paths}


def _callers_namespaces() -> list[Mapping[str, Any]]:
    """The caller's locals, those of the running functions that enclose it, and its globals."""
    frame, _ = users_frame(5)  # beyond this, two methods of `Scope`, and what called them
    spaces: list[Mapping[str, Any]] = [frame.f_locals]
    if _inherited.get().owner not in (None, frame.f_code):
        spaces.insert(0, _inherited.get().values)
    inner, outer = frame.f_code.co_qualname, frame.f_back
    while outer is not None and "<" in inner and inner != "<module>":
        name = outer.f_code.co_qualname
        encloses = inner.startswith(name + ".") or name == "<module>"
        if encloses and outer.f_globals is frame.f_globals:
            spaces.append(outer.f_locals)
            inner = name
        outer = outer.f_back
    return [*spaces, frame.f_globals]


def is_own(function: object) -> bool:
    """Whether a function is nprpy's."""
    module = getattr(getattr(function, "func", function), "__module__", None)
    return (module or "").partition(".")[0] == "nprpy"


@functools.lru_cache(maxsize=256)
def is_known_function(name: str) -> bool:
    """Whether formulas have one of R's functions."""
    return _r_function(name) is not None


def _r_function(name: str) -> Callable[..., Any] | None:
    name = python_name(name)
    found = FUNCTIONS.get(name) or vars(sys.modules["nprpy"]).get(name)
    return found if callable(found) and name[0] != "_" else None


def _found(function: Callable[..., Any] | None, name: str) -> Callable[..., Any]:
    if not callable(function):
        # Among so many names, a loose likeness is chance.
        known = [*FUNCTIONS, *sys.modules["nprpy"].__all__]
        hint = suggestion(name, difflib.get_close_matches(name.lower(), known, cutoff=0.85))
        way_out = " Define it in Python, or compute the term as a column."
        raise ValueError(f"function {name!r} is not found.{hint or way_out}")
    return function


class Scope:
    """Resolves names while a model is fitted, and notes what prediction will need again."""

    def __init__(self, data: Any, argument: str = "data") -> None:
        self.table = Table(data, argument)
        #: The values that came from the caller's scope.
        self.borrowed: dict[str, Any] = {}
        #: `units_per_day` of the variables that hold times.
        self.times: dict[str, int] = {}
        self.functions = Functions()
        self._namespaces: list[Mapping[str, Any]] = []

    def variable(self, name: str) -> Any:
        value = self.table.column(name) if name in self.table.keys else self._find(name)
        if unit := units_per_day(value):
            self.times[name] = unit
        return value

    def _find(self, name: str) -> Any:
        """A member of a column, or a value of the caller's."""
        if "." in name and (found := self.table.lookup(name)) is not _ABSENT:
            return found
        root, _, path = name.partition(".")
        spelt = python_name(name)  # R's `x.new` and `lambda` are Python's `x_new` and `lambda_`
        self._namespaces = self._namespaces or _callers_namespaces()
        for space in self._namespaces:
            if spelt != name and not callable(space.get(spelt, callable)):
                self._note_local(space, spelt)
                self.borrowed[name] = space[spelt]
                return space[spelt]
            if root not in space or callable(value := space[root]):
                continue
            if path or not isinstance(value, ModuleType):
                self._note_local(space, root)
                self.borrowed[name] = found = member(value, path) if path else value
                return found
        if name in _DEFAULTS:
            self.borrowed[name] = _DEFAULTS[name]
            return _DEFAULTS[name]
        place = "" if self.table.data is None else f"in {self.table.argument!r} or "
        hint = suggestion(name, self.table.keys)
        raise ValueError(f"variable {name!r} is not found {place}in the calling scope.{hint}")

    def _note_local(self, space: Mapping[str, Any], name: str) -> None:
        if space is not self._namespaces[-1]:
            owner = _inherited.get().owner or users_frame()[0].f_code
            self.functions.local = Locals(owner, self.functions.local.values | {name: space[name]})

    def function(self, name: str) -> Callable[..., Any]:
        found = self._callers_function(name)
        # A star import must not hide the fuller form that formulas have of some functions.
        if found is None or found is vars(sys.modules["nprpy"]).get(name):
            found = _r_function(name)
        owner, _, method = name.rpartition(".")
        if found is None and owner:
            with contextlib.suppress(ValueError):
                found = member(self.variable(owner), method)
        return _found(found, name)

    def package_function(self, package: str, name: str) -> Callable[..., Any]:
        """R's ``package::name``, which the caller's names do not hide."""
        if package not in _PACKAGES:
            raise ValueError(f"formulas know the packages {', '.join(_PACKAGES)}, not {package!r}")
        return _found(_r_function(name), name)

    def _callers_function(self, name: str) -> Callable[..., Any] | None:
        root, _, path = name.partition(".")
        self._namespaces = self._namespaces or _callers_namespaces()
        for space in self._namespaces:
            value = space.get(root)
            if path and isinstance(value, ModuleType):
                value = member(value, path)
            elif path:
                continue
            if callable(value):
                function: Callable[..., Any] = value
                self._note_local(space, root)
                self.functions.add(name, function)
                return function
        return None


class NewDataScope(Scope):
    """Resolves names at prediction: variables come from the new data, or are stored constants."""

    def __init__(
        self,
        newdata: Any,
        constants: Mapping[str, Any],
        members: tuple[str, ...],
        functions: Functions,
        times: dict[str, int],
    ) -> None:
        super().__init__(newdata, "newdata")
        self.constants = constants
        self.members = members
        self.times = times
        self.stored_functions = functions

    def variable(self, name: str) -> Any:
        if name in self.constants:
            return self.constants[name]
        if (found := self.table.lookup(name)) is not _ABSENT:
            if name in self.times:
                require_same_times(self.times[name], found, name)
            return found
        if name in self.members:
            raise TypeError(
                f"'newdata' cannot stand in for {name!r}, which the formula took from outside "
                "'data'; fit with plain column names and data=, as in \"y ~ x\", data=d"
            )
        raise ValueError(f"'newdata' has no column {name!r}.{suggestion(name, self.table.keys)}")

    def _callers_function(self, name: str) -> Callable[..., Any] | None:
        if name not in self.stored_functions.paths:
            return None
        return self.stored_functions.get(name) or super()._callers_function(name)
