"""The plain Python that a site gets, from the kinds that it saw. None keeps the general call.

Each function returns a template for `str.format`, and where needed its precedence.
"""

from collections.abc import Sequence
from typing import NamedTuple

from nprpy._core.signature import python_name
from nprpy.port.probes import Kind, Sighting
from nprpy.port.translate.writer import (
    BIT_AND,
    BIT_OR,
    COMPARISON,
    POWER,
    PRODUCT,
    SIGN,
    SUM,
    Code,
    less_one,
)

_ARITHMETIC = {"+": ("+", SUM), "-": ("-", SUM), "*": ("*", PRODUCT), "/": ("/", PRODUCT)}
_ARITHMETIC |= {"%%": ("%", PRODUCT), "%/%": ("//", PRODUCT), "^": ("**", POWER)}
_LOGIC = {"&": ("&", BIT_AND), "|": ("|", BIT_OR)}


class Index(NamedTuple):
    """A subscript, with what its text shows."""

    code: Code
    #: For ``-positions`` that cannot be empty, those positions.
    dropped: Code | None = None
    #: For literal names, their Python.
    names: str | None = None


def operator(sign: str, left: Code, right: Code, seen: Sighting) -> Code | None:
    a, _, b = seen.operands
    spelt, precedence = (_ARITHMETIC | _LOGIC).get(sign, (sign, COMPARISON))
    if not seen.detail or not _follows_r(sign, a, b, seen.result):
        return None
    if seen.detail == "rows":
        if (a if a.rank == 1 else b).named:
            return None
        column = Code(f"{(left if a.rank == 1 else right).at_least(POWER + 1)}[:, None]")
        left, right = (column, right) if a.rank == 1 else (left, column)
    if sign == "^":
        if a.dtype != "f" and b.dtype != "f" and not (right.text in "23" or a.rank + b.rank == 0):
            # Powers of whole numbers overflow, and refuse a negative exponent.
            if not left.text.isdigit():
                return None
            left = Code(f"{left.text}.0")
        return Code(f"{left.at_least(POWER + 1)} ** {right.at_least(SIGN)}", POWER)
    chains = precedence != COMPARISON
    text = f"{left.at_least(precedence + (not chains))} {spelt} {right.at_least(precedence + 1)}"
    return Code(text, precedence, *_bounds(sign, left, right))


def _follows_r(sign: str, a: Kind, b: Kind, result: Kind) -> bool:
    if sign in _LOGIC:
        return a.is_number and b.is_number and a.dtype == b.dtype == "b"
    if sign in _ARITHMETIC:
        # Python adds logicals as "or", and on scalars raises or turns complex where R gives NaN.
        unlike = a.dtype == b.dtype == "b" or (
            not result.rank and result.gaps and sign not in "+-*"
        )
        return a.is_number and b.is_number and not unlike
    if a.gaps or b.gaps or not {a.form, b.form} <= {"array", "factor"}:
        return False
    if a.is_number and b.is_number:
        return True
    return sign in ("==", "!=") and (a.dtype == "O") == (b.dtype == "O")


def _bounds(sign: str, left: Code, right: Code) -> tuple[int | None, str | None]:
    """The least value of a sum or product of whole numbers, and that value less 1."""
    if left.least is None or right.least is None:
        return None, None
    if sign == "+":
        return left.least + right.least, left.text if right.text == "1" else None
    if sign == "-" and right.text.isdigit():
        return left.least - right.least, f"{left.at_least(SUM)} - {right.least + 1}"
    return left.least * right.least if sign == "*" and min(
        left.least, right.least
    ) >= 0 else None, None


def _axis(index: Index, kind: Kind) -> str | None:
    """One subscript in Python, if it is a mask or positive by construction."""
    if kind.form == "empty":
        return ":"
    if not kind.is_plain or kind.rank > 1:
        return None
    if kind.dtype == "b":
        return index.code.text if kind.rank else None
    is_positive = index.code.least is not None and index.code.least >= 1
    return less_one(index.code) if is_positive else None


def axes(indices: Sequence[Index], x: Kind, kinds: Sequence[Kind]) -> str | None:
    """The subscripts of an array, which NumPy takes as R does if at most one is a vector."""
    parts = [
        index.names if index.names and x.named else _axis(index, kind)
        for index, kind in zip(indices, kinds, strict=True)
    ]
    if (
        None in parts
        or sum(kind.rank for kind in kinds) > 1
        or (len(kinds) > 2 and any(k.rank for k in kinds))
    ):
        return None
    return ", ".join(map(str, parts))


def subscript(x: Code, indices: Sequence[Index], seen: Sighting) -> str | None:
    owner, *kinds = seen.operands
    if not seen.detail or len(kinds) != len(indices):
        return None
    if owner.form == "frame":
        return _of_frame(x, indices, kinds, seen.result)
    rank = sum(
        kind.form == "empty" or kind.rank or index.dropped is not None
        for index, kind in zip(indices, kinds, strict=True)
    )
    if seen.result.rank != rank or (seen.result.gaps and owner.named):
        return None
    kept = [j for j, kind in enumerate(kinds) if kind.form != "empty"]
    if len(kept) == 1 and (dropped := indices[kept[0]].dropped) and owner.form == "array":
        axis = f", axis={kept[0]}" * (len(kinds) > 1)
        return (
            None
            if owner.named
            else f"{{np}}.delete({_safe(x.text)}, {_safe(less_one(dropped))}{axis})"
        )
    inner = axes(indices, owner, kinds)
    return inner and _safe(f"{x.at_least(POWER + 1)}[{inner}]")


def _of_frame(x: Code, indices: Sequence[Index], kinds: Sequence[Kind], result: Kind) -> str | None:
    text, columns, kind = x.at_least(POWER + 1), indices[-1], kinds[-1]
    if len(indices) == 2 and kinds[0].form != "empty":
        if dropped := indices[0].dropped:
            text = f"{text}.iloc[{{np}}.delete({{np}}.arange(len({text})), {less_one(dropped)})]"
            if not x.text.isidentifier() or "{" in less_one(dropped):
                return None
        elif (rows := _axis(indices[0], kinds[0])) is None or not kinds[0].rank:
            return None
        else:
            text = _safe(f"{text}[{rows}]" if kinds[0].dtype == "b" else f"{text}.iloc[{rows}]")
    else:
        text = _safe(text)
    if kind.form == "empty":
        return text if result.form == "frame" else None
    if columns.dropped and x.text.isidentifier() and result.form == "frame":
        return f"{text}.drop(columns={x.text}.columns[{_safe(less_one(columns.dropped))}])"
    picked = columns.names or _axis(columns, kind)
    if picked is None or (result.form == "frame") != bool(kind.rank):
        return None
    text += _safe(f"[{picked}]" if columns.names else f".iloc[:, {picked}]")
    return text if result.form == "frame" else _values(text, result)


def _values(column: str, result: Kind) -> str | None:
    """A Series as bare values, since it would pair with others by its index."""
    if result.form == "factor" or result.is_number:
        return f"{column}.values"
    return f"{column}.to_numpy(object)" if result.dtype == "O" and not result.gaps else None


def member(x: Code, seen: Sighting, *, as_series: bool = False) -> str | None:
    """``x$name`` or ``x[["name"]]``."""
    (name, is_known, holds_positions), owner = seen.detail, seen.operands[0]
    if not is_known:
        return None
    text = f"{x.at_least(POWER + 1)}[{name!r}]"
    if owner.form == "frame":
        return text if as_series else _values(text, seen.result)
    if owner.form == "fit" and python_name(name).isidentifier():
        text = f"{x.at_least(POWER + 1)}.{python_name(name)}"
    if holds_positions:
        return f"({text} + 1)" if seen.result.is_number else None
    return text


def _safe(text: str) -> str:
    """Code as part of a template."""
    return text.replace("{", "{{").replace("}", "}}")
