"""Immutable records, and results that behave as R's named lists."""

import functools
from collections.abc import Callable
from typing import TYPE_CHECKING, Any, ClassVar, Self, TypeVar, cast, dataclass_transform

import numpy as np

from nprpy._core.messages import suggestion
from nprpy._core.named import NamedArray
from nprpy._core.printing import abridged
from nprpy._core.signature import python_name
from nprpy._core.storage import Stored

T = TypeVar("T")

_OWN_NAMES = "predict fitted residuals coef deviance summary anova update simulate knots"
#: Each generic function, with the method that serves it.
GENERICS = {name: f"_{name}" for name in f"{_OWN_NAMES} plot lines points text".split()} | {
    "as_data_frame": "_as_frame",
    "class_probabilities": "_class_probabilities",
    "confidence_band": "_smoother",
}

_NEVER_ARRAYS = frozenset({type(None), bool, int, float, str, tuple, list, dict})


class _Later(functools.partial[Any]):
    """See `later`."""


def later(compute: Callable[[], T]) -> T:
    """For a public field of a result: a value that is computed when it is first read or pickled."""
    return cast(T, _Later(compute))


def read_only(value: Any) -> Any:
    """A view of an array that cannot be written through; anything else as it is."""
    if type(value) is np.ndarray:
        value = value.view()
        value.setflags(False)
    elif isinstance(value, NamedArray):
        value.values = read_only(value.values)
    return value


@dataclass_transform(frozen_default=True, kw_only_default=True)
class Record(Stored):
    """Frozen, picklable fields, declared by annotation and passed by keyword.

    It stands in for a frozen dataclass, whose generated code would slow down ``import nprpy``.
    Fields hold plain data only: numbers, text, arrays, factors, frames, containers and records.
    """

    _fields: ClassVar[tuple[str, ...]] = ()

    def __init_subclass__(cls) -> None:
        super().__init_subclass__()
        own = [name for name, kind in cls.__annotations__.items() if "ClassVar" not in str(kind)]
        cls._fields = tuple(dict.fromkeys([*cls._fields, *own]))

    def __init__(self, **fields: Any) -> None:
        self.__dict__.update(fields)

    def _state(self) -> dict[str, Any]:
        return {name: getattr(self, name) for name in self._fields}

    def _replace(self, **changes: Any) -> Self:
        """A copy with some fields changed."""
        return type(self)(**self._state() | changes)

    def __setattr__(self, name: str, value: Any) -> None:
        raise AttributeError(f"cannot set {name!r}: a {type(self).__name__} is immutable")

    def __delattr__(self, name: str) -> None:
        raise AttributeError(f"cannot delete {name!r}: a {type(self).__name__} is immutable")


@dataclass_transform(frozen_default=True, kw_only_default=True)
class Result(Record):
    """What R returns as a named list: ``fit$crit.val`` is ``fit.crit_val`` or ``fit["crit.val"]``.

    Arrays in public fields are read-only. Fields that start with an underscore are left writable,
    which is the form that kernels are compiled for.
    """

    #: R's names for the fields, in R's order. By default they are the public fields as spelt here.
    _r_names: ClassVar[tuple[str, ...]] = ()

    #: R's names of the fields that count from 0 where R's count from 1.
    _positions: ClassVar[tuple[str, ...]] = ()

    _public: ClassVar[tuple[str, ...]] = ()

    def __init_subclass__(cls) -> None:
        super().__init_subclass__()
        cls._public = tuple(name for name in cls._fields if name[0] != "_")

    def __init__(self, **fields: Any) -> None:
        self._set_state(fields)

    def _set_state(self, state: dict[str, Any]) -> None:
        fields = self.__dict__
        fields.update(state)
        for name in self._public:
            if (kind := type(state.get(name))) is _Later:
                fields.setdefault("_later", {})[name] = fields.pop(name)
            elif kind not in _NEVER_ARRAYS:
                fields[name] = read_only(state[name])

    def _names(self) -> tuple[str, ...]:
        return self._r_names or self._public

    def __getitem__(self, key: str | int) -> Any:
        name = key if isinstance(key, str) else self._names()[key]
        try:
            return getattr(self, python_name(name))
        except AttributeError as error:
            raise KeyError(str(error)) from None

    def __contains__(self, name: str) -> bool:
        return name in self._names()

    def __dir__(self) -> list[str]:
        return [*{*super().__dir__(), *self._public}]

    @property
    def generics(self) -> tuple[str, ...]:
        """The generic functions that take this result, such as ``predict``. `methods` has more."""
        return tuple(name for name, hook in GENERICS.items() if hasattr(type(self), hook))

    def _ipython_key_completions_(self) -> tuple[str, ...]:
        return self._names()

    if not TYPE_CHECKING:  # a checker should still reject a misspelt field

        def __getattr__(self, name):
            if compute := vars(self).get("_later", {}).get(name):
                return vars(self).setdefault(name, read_only(compute()))
            raise AttributeError(_no_field(type(self), name))

    def __str__(self) -> str:
        return self._report()

    def __repr__(self) -> str:
        return abridged(self._report())

    def _report(self) -> str:
        """What R prints, without the last newline. By default, the fields as a list."""
        return "\n".join(f"${name}\n{value_text(self[name])}\n" for name in self._names())


@functools.lru_cache(maxsize=256)  # `hasattr` asks too, and a suggestion is slower than a small fit
def _no_field(kind: type[Result], name: str) -> str:
    known = [field for field in (*dir(kind), *kind._public) if field[0] != "_"]
    hint = "" if name[:1] == "_" else suggestion(name, known)
    if name in GENERICS and hasattr(kind, GENERICS[name]):
        hint = f" As in R, that is a function: {name}(fit, ...)."
    return f"a {kind.__name__} has no field {name!r}.{hint}"


if TYPE_CHECKING:
    lazy_field = functools.cached_property
else:

    def lazy_field(method):
        """A field of a result that is computed at its first use, and is not pickled."""
        return functools.cached_property(functools.wraps(method)(lambda s: read_only(method(s))))


def value_text(value: Any) -> str:
    """Any field as R prints it."""
    if value is None:
        return "NULL"
    if callable(value) and hasattr(value, "__name__"):
        return f"<function {value.__name__}>"
    if isinstance(value, str):
        return f'[1] "{value}"'
    if isinstance(value, int | float | np.generic | np.ndarray):
        return str(NamedArray(np.atleast_1d(value)))
    return str(value)
