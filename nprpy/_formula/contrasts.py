"""How the levels of a factor become columns: R's ``contr.*`` codings."""

from collections.abc import Mapping

import numpy as np

from nprpy._core.checks import option
from nprpy._core.messages import suggestion
from nprpy._core.types import Floats
from nprpy._formula.frame import ModelFrame

_CODINGS = ("contr.treatment", "contr.sum", "contr.helmert", "contr.poly")
_MOST_ORDERED_LEVELS = 95


def with_contrasts(frame: ModelFrame, contrasts: Mapping[str, str] | None) -> ModelFrame:
    """The frame, with a model's `contrasts` argument kept in its terms."""
    if contrasts is None:
        return frame
    if not isinstance(contrasts, Mapping) or not all(
        isinstance(c, str) for c in contrasts.values()
    ):
        raise TypeError(
            "'contrasts' must be a dict that names a coding for each factor, such as "
            '{"g": "contr.sum"}'
        )
    factors = [variable.name for variable in frame.predictors if variable.kind != "numeric"]
    chosen = {}
    for name, coding in contrasts.items():
        if name not in factors:
            raise ValueError(
                f"'contrasts' names {name!r}, which is not a factor among the predictors."
                + suggestion(str(name), factors)
            )
        chosen[name] = option(coding.replace("_", "."), "contrasts", _CODINGS)
    return frame._replace(terms=frame.terms._replace(contrasts=chosen))


def contrast_rows(coding: str, count: int, name: str) -> tuple[Floats, list[str]]:
    """A row of weights on the levels for each column, and the suffix of its name.

    Treatment contrasts only pick levels, and need no weights.
    """
    if coding == "contr.poly":
        suffixes = [".L", ".Q", ".C", *(f"^{k}" for k in range(4, count))][: count - 1]
        return _polynomial_contrasts(count, name), suffixes
    if coding == "contr.sum":
        rows = np.eye(count - 1, count)
        rows[:, -1] = -1
    else:
        rows = np.eye(count - 1, count, 1) * np.arange(count) - np.tri(count - 1, count)
    return rows, [str(k) for k in range(1, count)]


def _polynomial_contrasts(count: int, name: str) -> Floats:
    """Orthonormal polynomials of degree 1 and up on equally spaced levels, one per row."""
    if count > _MOST_ORDERED_LEVELS:
        raise ValueError(
            f"the ordered factor {name!r} has {count} levels, and polynomial contrasts are "
            f"accurate for at most {_MOST_ORDERED_LEVELS}; make it numeric or unordered"
        )
    scores = np.arange(count) - (count - 1) / 2
    basis = np.full((count, count), count**-0.5)
    for degree in range(1, count):
        raised = scores * basis[degree - 1]
        raised -= (basis[:degree] @ raised) @ basis[:degree]
        basis[degree] = raised / np.linalg.norm(raised)
    return basis[1:]
