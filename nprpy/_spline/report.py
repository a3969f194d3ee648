"""The arguments of a smoothing spline, and a basis matrix, as R prints them."""

from typing import Any

from nprpy._core.attributes import attributes_of
from nprpy._core.named import NamedArray
from nprpy._core.result import Result, value_text


def given_arguments(data: dict[str, object], settings: dict[str, object]) -> dict[str, str | float]:
    """What the call shows for each argument that was given: its value, or else a name."""
    shown: dict[str, str | float] = {}
    for name, value in data.items():
        if value is not None:
            own = getattr(value, "name", None)
            shown[name] = own if isinstance(own, str) else name
    for name, value in settings.items():
        if value is not None and value is not False:
            shown[name] = value if isinstance(value, int | float) else name
    return shown


def basis_text(basis: NamedArray, classes: tuple[str, ...]) -> str:
    """The matrix, and then its attributes."""
    lines = [basis._report()]
    for name, value in attributes_of(basis).items():
        lines += _attribute_lines(f'attr(,"{name}")', value)
    width = max(map(len, classes)) + 2
    quoted = " ".join(f'"{name}"'.ljust(width) for name in classes)
    return "\n".join([*lines, 'attr(,"class")', f"[1] {quoted}"])


def _attribute_lines(title: str, value: Any) -> list[str]:
    if isinstance(value, Result):
        entries = [(f"{title}${name}", value[name]) for name in value._names()]
    elif isinstance(value, list):
        entries = [(f"{title}[[{i + 1}]]", item) for i, item in enumerate(value)]
    else:
        return [title, value_text(value)]
    return [title, *(line for entry in entries for line in (*_attribute_lines(*entry), ""))]
