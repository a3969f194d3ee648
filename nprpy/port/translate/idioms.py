"""The plain Python that a site gets, from the kinds that it saw. None keeps the general call."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

from nprpy._core.signature import python_name
from nprpy.port.probes import Kind, Sighting
from nprpy.port.translate.writer import (
    ATOM,
    BIT_AND,
    BIT_OR,
    COMPARISON,
    NOT,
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
    if not seen.detail or not _follows_r(sign, a, b):
        return None
    if seen.detail == "rows":
        if (a if a.rank == 1 else b).named:
            return None
        column = Code(f"{(left if a.rank == 1 else right).at_least(ATOM)}[:, None]")
        left, right = (column, right) if a.rank == 1 else (left, column)
    if sign == "^":
        return _power(left, right, a, b)
    chains = precedence != COMPARISON
    text = f"{left.at_least(precedence + (not chains))} {spelt} {right.at_least(precedence + 1)}"
    return _bounded(Code(text, precedence), sign, left, right)


def _power(left: Code, right: Code, a: Kind, b: Kind) -> Code | None:
    # NumPy's powers of whole numbers overflow, and refuse a negative exponent.
    if "f" not in (a.dtype, b.dtype) and right.text not in ("2", "3"):
        if not left.text.isdigit():
            return None
        left = Code(f"{left.text}.0")
    return Code(f"{left.at_least(ATOM)} ** {right.at_least(SIGN)}", POWER)


def _follows_r(sign: str, a: Kind, b: Kind) -> bool:
    are_numbers, are_logical = a.is_number and b.is_number, a.dtype == b.dtype == "b"
    if sign in _LOGIC or sign in _ARITHMETIC:  # Python would add logicals as "or"
        return are_numbers and are_logical == (sign in _LOGIC)
    if a.gaps or b.gaps or not {a.form, b.form} <= {"array", "factor"}:
        return False
    return are_numbers or (sign in ("==", "!=") and (a.dtype == "O") == (b.dtype == "O"))


def _bounded(code: Code, sign: str, left: Code, right: Code) -> Code:
    """A sum or product of whole numbers, with what is known of its value."""
    if left.least is None or right.least is None:
        return code
    code = code._replace(may_be_empty=left.may_be_empty or right.may_be_empty)
    if sign == "+":
        from_zero = left.text if right.text == "1" else None
        return code._replace(least=left.least + right.least, from_zero=from_zero)
    if sign == "-" and right.text.isdigit():
        from_zero = f"{left.at_least(SUM)} - {right.least + 1}"
        return code._replace(least=left.least - right.least, from_zero=from_zero)
    if sign == "*" and min(left.least, right.least) >= 0:
        return code._replace(least=left.least * right.least)
    return code


def _axis(index: Index, kind: Kind) -> str | None:
    """One subscript in Python, if it is a mask or positive by construction."""
    if kind.form == "empty":
        return ":"
    if not kind.is_plain or kind.rank > 1:
        return None
    if kind.dtype == "b":
        return index.code.text if kind.rank else None
    is_literal = index.code.least is None and index.code.from_zero is not None
    return less_one(index.code) if index.code.is_positive or is_literal else None


def axes(indices: Sequence[Index], x: Kind, kinds: Sequence[Kind]) -> str | None:
    """The subscripts of an array, which NumPy takes as R does if at most one is a vector."""
    parts = [
        index.names if index.names and x.named else _axis(index, kind)
        for index, kind in zip(indices, kinds, strict=True)
    ]
    vectors = sum(kind.rank for kind in kinds)
    if None in parts or vectors > (1 if len(kinds) <= 2 else 0):
        return None
    return ", ".join(map(str, parts))


def subscript(
    x: Code, indices: Sequence[Index], seen: Sighting, numpy: Callable[[], str]
) -> str | None:
    """``x[...]``. `numpy` imports NumPy, and gives its name."""
    owner, *kinds = seen.operands
    if not seen.detail or len(kinds) != len(indices):
        return None
    if owner.form == "frame":
        return _of_frame(x, indices, seen)
    rank = sum(
        kind.form == "empty" or kind.rank or index.dropped is not None
        for index, kind in zip(indices, kinds, strict=True)
    )
    if seen.result.rank != rank or (seen.result.gaps and (owner.named or owner.dtype == "O")):
        return None
    given = [j for j, kind in enumerate(kinds) if kind.form != "empty"]
    dropped = indices[given[0]].dropped if len(given) == 1 else None
    if dropped and owner.form == "array" and not owner.named:
        axis = f", axis={given[0]}" * (len(kinds) > 1)
        return f"{numpy()}.delete({x.text}, {less_one(dropped)}{axis})"
    inner = axes(indices, owner, kinds)
    return inner and f"{x.at_least(ATOM)}[{inner}]"


def _rows(x: Code, index: Index, frame: Kind, kind: Kind) -> str | None:
    if index.dropped:  # by label, so the labels must differ
        is_simple = x.text.isidentifier() and frame.named
        picked = less_one(index.dropped)
        return f"{x.text}.drop(index={x.text}.index[{picked}])" if is_simple else None
    if (rows := _axis(index, kind)) is None or not kind.rank:
        return None
    return f"{x.at_least(ATOM)}{'' if kind.dtype == 'b' else '.iloc'}[{rows}]"


def _of_frame(x: Code, indices: Sequence[Index], seen: Sighting) -> str | None:
    (frame, *kinds), is_frame = seen.operands, seen.result.form == "frame"
    has_rows = len(indices) == 2 and kinds[0].form != "empty"
    text = _rows(x, indices[0], frame, kinds[0]) if has_rows else x.at_least(ATOM)
    columns, kind = indices[-1], kinds[-1]
    if text is None or kind.form == "empty":
        return text if is_frame else None
    if columns.dropped and x.text.isidentifier() and is_frame:
        return f"{text}.drop(columns={x.text}.columns[{less_one(columns.dropped)}])"
    picked = columns.names or _axis(columns, kind)
    if picked is None or is_frame != bool(kind.rank):
        return None
    text += f"[{picked}]" if columns.names else f".iloc[:, {picked}]"
    return text if is_frame else _values(text, seen.result)


def _values(column: str, result: Kind) -> str | None:
    """A Series as bare values, since it would pair with others by its index."""
    if result.form == "factor" or result.is_number:
        return f"{column}.values"
    return f"{column}.to_numpy(object)" if result.dtype == "O" and not result.gaps else None


def member(x: Code, seen: Sighting, *, as_series: bool = False) -> Code | None:
    """``x$name`` or ``x[["name"]]``."""
    (name, is_known, holds_positions), owner = seen.detail, seen.operands[0]
    if not is_known:
        return None
    text = f"{x.at_least(ATOM)}[{name!r}]"
    if owner.form == "frame":
        values = text if as_series else _values(text, seen.result)
        return Code(values) if values else None
    if owner.form == "fit" and python_name(name).isidentifier():
        text = f"{x.at_least(ATOM)}.{python_name(name)}"
    if holds_positions:
        return Code(f"{text} + 1", SUM) if seen.result.is_number else None
    return Code(text)


def item(x: Code, index: Index, seen: Sighting) -> Code | None:
    """``x[[index]]``."""
    if index.names:
        return member(x, seen)
    owner, kind = seen.operands
    inner = _axis(index, kind) if kind.is_scalar else None
    is_sequence = owner.form == "list" or owner.is_vector
    return Code(f"{x.at_least(ATOM)}[{inner}]") if inner and is_sequence else None


def negative(x: Code, seen: Sighting) -> Code | None:
    is_signed = seen.operands[0].is_number and seen.operands[0].dtype != "b"
    return Code(f"-{x.at_least(SIGN)}", SIGN) if is_signed else None


def not_(x: Code, seen: Sighting) -> Code | None:
    if seen.operands[0].dtype != "b" or not seen.operands[0].is_number:
        return None
    sign, precedence = ("~", SIGN) if seen.result.rank else ("not ", NOT)
    return Code(sign + x.at_least(precedence), precedence)


def are_matrices(seen: Sighting) -> bool:
    """Whether ``@`` multiplies both operands as R does."""
    return all(
        k.rank == 2 and k.dtype in ("f", "i") and k.form == "array" and not k.named
        for k in seen.operands
    )


def are_plain_vectors(seen: Sighting) -> bool:
    return all(kind.is_plain and kind.rank == 1 for kind in seen.operands)
