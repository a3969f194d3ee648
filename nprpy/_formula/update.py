"""R's ``update.formula``: a new formula in which ``.`` is what stood in the old one."""

from collections.abc import Callable
from typing import Any, TypeVar

from nprpy._core.storage import Stored
from nprpy._formula.algebra import expand
from nprpy._formula.frame import Recipe, Terms
from nprpy._formula.scope import inheriting
from nprpy._formula.syntax import as_formula, parse_formula, spelt_name
from nprpy._rsyntax.tokens import tokenize

T = TypeVar("T")

_DATA_ARGUMENTS = (
    *("data", "subset", "weights", "offset", "se", "sigma"),
    *("x", "y", "grouping", "learner", "smoother"),
)
_PLAIN = str | int | float | None


class Arguments(Stored):
    """The arguments of a call, for `update`. A pickle leaves out those that hold data."""

    def __init__(self, values: dict[str, Any]) -> None:
        self.values = values
        self.lost: tuple[str, ...] = ()

    def _state(self) -> dict[str, Any]:
        held = [k for k in _DATA_ARGUMENTS if not isinstance(self.values.get(k), _PLAIN)]
        values = {name: value for name, value in self.values.items() if name not in held}
        return {"values": values, "lost": (*self.lost, *held)}

    def refit(
        self,
        fit: Callable[..., T],
        terms: Terms | None,
        formula: str | None,
        changes: dict[str, Any],
    ) -> T:
        """Call `fit` again, with a change to the formula or to other arguments."""
        if lost := [name for name in self.lost if name not in changes]:
            raise ValueError(f"a stored fit does not keep {lost[0]!r}; pass it to update() again")
        if terms is not None:
            with inheriting(terms.functions.local):
                return fit(update_formula(terms, formula), **self.values | changes)
        if formula is not None:
            raise TypeError("'formula' can only change a model that was fitted with one")
        return fit(**self.values | changes)


def update_formula(terms: Terms, change: str | None) -> str:
    """The formula of `terms`, multiplied out and with `change`, such as ``. ~ . - x``, applied."""
    old_left = _code(terms.response) if terms.response else ""
    names = [_code(recipe) for recipe in terms.predictors]
    old = [":".join(names[j] for j in term) for term in terms.terms]
    old_right = _sum([*old, *map(_code, terms.offsets)], terms.intercept)

    text = parse_formula(change or "~ .").source
    tokens = [t for t in tokenize(text, python=True) if t.kind not in ("comment", "newline", "end")]
    words = [text[token.start : token.end] for token in tokens]
    tilde = words.index("~")
    left = " ".join(old_left if word == "." else word for word in words[:tilde]) or old_left
    right = [f"({old_right})" if word == "." else word for word in words[tilde + 1 :]]
    if words[tilde + 1] == "." and words[tilde + 2 :][:1] in ([], ["+"], ["-"]):
        right[0] = old_right  # a bracket holds fewer terms than a plain sum can

    expansion = expand(f"{left} ~ {' '.join(right)}", ())
    codes = [str(source.code) for source in expansion.sources]
    new = [":".join(codes[j] for j in term) for term in expansion.terms]
    offsets = [codes[j] for j in expansion.offsets]
    return as_formula(f"{left} ~ {_sum([*new, *offsets], expansion.intercept)}")


def _sum(terms: list[str], intercept: bool) -> str:
    return (" + ".join(terms) or "1") + ("" if intercept else " - 1")


def _code(recipe: Recipe) -> str:
    """A variable as formula text. A column's name is quoted, so that it is never evaluated."""
    name = recipe.name
    if recipe.code is not None:
        return recipe.code
    if not name:
        raise ValueError(f"the column name {name!r} cannot be written in a formula; rename it")
    return spelt_name(name)
