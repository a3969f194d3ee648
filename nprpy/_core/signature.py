"""`@r_call`: ties a function to the R call that it matches, and polices its keyword names."""

import functools
import inspect
import keyword
from collections.abc import Callable, Collection, Mapping
from typing import Any, NamedTuple, TypeVar, cast

import numpy as np

from nprpy._core.messages import suggestion

F = TypeVar("F", bound=Callable[..., Any])


class RCall(NamedTuple):
    """How a function stands to R's. The manual's status table is generated from these."""

    name: str | None
    lacks: Collection[str]
    aliases: Mapping[str, str]
    refuses: Mapping[str, str]
    positions: tuple[str, ...]


def python_name(r_name: str) -> str:
    """Spell one of R's names for Python: ``crit.val`` is ``crit_val``, ``class`` is ``class_``."""
    name = r_name.replace(".", "_")
    return name + "_" if keyword.iskeyword(name) else name


def r_call(
    name: str | None = None,
    *,
    lacks: tuple[str, ...] | Mapping[str, object] = (),
    aliases: Mapping[str, str] | None = None,
    refuses: Mapping[str, str] | None = None,
    positions: tuple[str, ...] = (),
) -> Callable[[F], F]:
    """Decorate a public function, or the method behind a generic.

    Parameters
    ----------
    name
        The R function, as ``"stats::smooth.spline"``; None if R has none.
    lacks
        R's arguments, in Python's spelling, that raise `NotImplementedError`. A dict gives R's
        default for each, which is accepted; ``...`` stands for an argument that has none.
    aliases
        Accepted abbreviations, each with its full name.
    refuses
        Arguments that R drops silently, each with what to write instead. They raise `TypeError`.
    positions
        The arguments that count from 0 where R's count from 1, and "return" if the result does.
        ``subset`` always does. The porting command shifts them.
    """
    call = RCall(name, lacks, aliases or {}, refuses or {}, positions)

    def decorate(function: F) -> F:
        code = inspect.unwrap(function).__code__
        count = code.co_argcount + code.co_kwonlyargcount
        known = frozenset(code.co_varnames[code.co_posonlyargcount : count])

        takes_any = code.co_flags & inspect.CO_VARKEYWORDS
        special = frozenset([*call.lacks, *call.aliases, *call.refuses])
        are_plain = special.isdisjoint if takes_any else known.issuperset

        @functools.wraps(function)
        def checked(*args: Any, **kwargs: Any) -> Any:
            if kwargs and not are_plain(kwargs):
                kwargs = _resolve_keywords(function, call, known, kwargs)
            return function(*args, **kwargs)

        checked.__dict__["r_call"] = call
        return cast(F, checked)

    return decorate


def _resolve_keywords(
    function: Callable[..., Any], call: RCall, known: frozenset[str], given: dict[str, Any]
) -> dict[str, Any]:
    label = function.__name__.strip("_") + "()"
    takes_any = inspect.unwrap(function).__code__.co_flags & inspect.CO_VARKEYWORDS
    resolved = {}
    for written, value in given.items():
        name = call.aliases.get(written, written)
        if name in resolved:
            raise TypeError(f"{label} got {name!r} twice, once abbreviated")
        if name in call.lacks:
            if isinstance(call.lacks, Mapping) and _is_default(value, call.lacks[name]):
                continue
            raise NotImplementedError(f"{label}: R's argument {name!r} is not implemented")
        if name in call.refuses:
            raise TypeError(f"{label}: R would ignore {name!r} here; {call.refuses[name]}")
        if name not in known and not takes_any:
            hint = suggestion(name, sorted(known - {"self"}))
            raise TypeError(f"{label} has no argument {name!r}.{hint}")
        resolved[name] = value
    return resolved


def _is_default(value: Any, default: object) -> bool:
    if isinstance(default, int | float | tuple):
        given, expected = np.ravel(np.array(value, object)).tolist(), np.ravel(default).tolist()
        return str(given) == str(expected) or given == expected  # as text, NaN equals NaN
    return value is default or (isinstance(value, str) and value == default)
