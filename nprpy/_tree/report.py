"""What R prints for a tree, its splits and its summary."""

import string
from collections.abc import Sequence
from typing import ClassVar

import numpy as np
import pandas as pd

from nprpy._base.conversions import abbreviate
from nprpy._base.summaries import VectorSummary, summary
from nprpy._base.transforms import signif
from nprpy._core import checks
from nprpy._core.printing import LINE_WIDTH, format_number, format_numbers
from nprpy._core.result import Result
from nprpy._core.types import Floats, OrNone
from nprpy._tree.node_kernels import LEFT, RIGHT
from nprpy._tree.nodes import TreeNodes
from nprpy._tree.sample import TreeCoding

_LETTERS = string.ascii_lowercase + "012345"


def cut_labels(nodes: TreeNodes, coding: TreeCoding) -> tuple[list[str], list[str]]:
    """The frame's ``cutleft`` and ``cutright``, such as ``<2.45`` or ``:bdf``."""
    left, right = [""] * nodes.count, [""] * nodes.count
    for node, (j, cut) in enumerate(zip(nodes.variable.tolist(), nodes.cut.tolist(), strict=True)):
        if j >= 0 and coding.levels[j]:
            lettered = len(coding.levels[j]) <= len(_LETTERS)
            names = _LETTERS[: len(coding.levels[j])] if lettered else coding.levels[j]
            left[node], right[node] = _level_labels(
                nodes, node, names, ":", "" if lettered else ","
            )
        elif j >= 0:
            number = f"{cut:g}".replace("inf", "Inf")
            left[node], right[node] = "<" + number, ">" + number
    return left, right


def conditions(nodes: TreeNodes, coding: TreeCoding, pretty: int | None) -> list[str]:
    """The condition that leads to each node, such as ``x < 2.45`` or ``g: ash,fir``."""
    levels: Sequence[Sequence[str]] = coding.levels
    if pretty is not None and (length := checks.integer(pretty, "pretty", at_least=0)):
        levels = [abbreviate(names, length) for names in levels]
    texts = ["root"] * nodes.count
    splits = zip(
        nodes.variable.tolist(), nodes.right.tolist(), *cut_labels(nodes, coding), strict=True
    )
    for node, (j, other, left, right) in enumerate(splits):
        if j < 0:
            continue
        if not levels[j]:
            left, right = f" < {left[1:]}", f" > {right[1:]}"
        elif pretty is not None:
            left, right = _level_labels(nodes, node, levels[j], ": ", ",")
        texts[node + 1], texts[other] = coding.names[j] + left, coding.names[j] + right
    return texts


def _level_labels(
    nodes: TreeNodes, node: int, names: Sequence[str], prefix: str, separator: str
) -> list[str]:
    first = nodes.first_side[node]
    sides = list(zip(names, nodes.sides[first : first + len(names)].tolist(), strict=True))
    return [
        prefix + separator.join(name for name, side in sides if side == wanted)
        for wanted in (LEFT, RIGHT)
    ]


def rounded_text(values: Floats | float, digits: int, na: str = "NA") -> list[str]:
    """Numbers rounded to significant digits, in one format."""
    return _formatted(signif(np.atleast_1d(values), digits), max(digits, 7), na)


def _formatted(values: Floats, digits: int, na: str = "NA") -> list[str]:
    """`format_numbers`, done once for each distinct value: a tree repeats many."""
    numbers = values.ravel().tolist()
    distinct = list(set(numbers))
    texts = dict(zip(distinct, format_numbers(distinct, digits, na=na), strict=True))
    return [texts[number] for number in numbers]


def _aligned(cells: list[str]) -> list[str]:
    width = max(map(len, cells))
    return [cell.rjust(width) for cell in cells]


def tree_text(
    nodes: TreeNodes, coding: TreeCoding, pretty: int | None = 0, spaces: int = 2, digits: int = 4
) -> str:
    """A line per node, indented by depth."""
    heading = "node), split, n, deviance, yval"
    if nodes.classes is None:
        values = _aligned(rounded_text(nodes.fits, digits))
    else:
        heading += ", (yprob)"
        names, shares = coding.class_names, _aligned(_formatted(nodes.fits, digits))
        rows = map(" ".join, zip(*[iter(shares)] * len(names), strict=True))
        values = [
            f"{names[k]} ( {row} )" for k, row in zip(nodes.classes.tolist(), rows, strict=True)
        ]
    sizes = nodes.size.round(2).tolist()
    # Whole numbers below 100,000 are the only ones that R is sure to write in full.
    size_texts = [
        str(int(n)) if n < 1e5 and n.is_integer() else format_number(n, 15) for n in sizes
    ]
    numbers = [f"{number})" for number in nodes.numbers()]
    widths = max(map(len, numbers)) + spaces * nodes.depth
    lines = zip(
        map(str.rjust, numbers, widths.tolist()),
        conditions(nodes, coding, pretty),
        size_texts,
        _aligned(rounded_text(nodes.deviance, digits)),
        values,
        ["*" if leaf else " " for leaf in nodes.is_leaf.tolist()],
        strict=True,
    )
    return "\n".join([heading, "      * denotes terminal node", "", *map(" ".join, lines)])


class TreeSummary(Result):
    """The summary of a tree. Fields that R leaves out are None."""

    call: str
    type: str
    #: The predictors that are split on, unless all are.
    used: pd.Categorical | OrNone
    #: The number of leaves.
    size: int
    df: float
    dev: float
    #: The misclassified weight and the total.
    misclass: Floats | OrNone
    residuals: Floats | OrNone

    _DIGITS: ClassVar[int] = 4

    def _names(self) -> tuple[str, ...]:
        return tuple(name for name in self._fields if self[name] is not None)

    def _report(self) -> str:
        lines = [self.type + self.call]
        if self.used is not None:
            lines += ["Variables actually used in tree construction:", _quoted(list(self.used))]
        lines.append(f"Number of terminal nodes:  {self.size} ")
        lines.append(f"Residual mean deviance:  {self._ratio(self.dev, self.df)} ")
        if self.misclass is not None:
            errors, total = self.misclass
            rate = rounded_text(errors / total, self._DIGITS)[0]
            counts = f"{format_number(errors)} / {format_number(total)}"
            lines.append(f"Misclassification error rate: {rate} = {counts} ")
        if self.residuals is not None:
            table = summary(self.residuals[~np.isnan(self.residuals)])
            shown = VectorSummary(signif(table.values, self._DIGITS), *table.dimnames)
            lines += ["Distribution of residuals:", str(shown)]
        return "\n".join(lines)

    def _ratio(self, top: float, bottom: float) -> str:
        with np.errstate(all="ignore"):
            numbers = np.divide(top, bottom), top, bottom
        return "{} = {} / {}".format(*(rounded_text(n, self._DIGITS, "NaN")[0] for n in numbers))


def _quoted(names: list[str]) -> str:
    """A character vector as R prints it."""
    if not names:
        return "character(0)"
    width, margin = max(map(len, names)) + 2, len(f"[{len(names)}]")
    per_line = max((LINE_WIDTH - margin) // (width + 1), 1)
    return "\n".join(
        f"[{start + 1}]".rjust(margin)
        + "".join(f' "{name}"'.ljust(width + 1) for name in names[start : start + per_line])
        for start in range(0, len(names), per_line)
    )
