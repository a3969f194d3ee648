"""The text that names a tree's splits."""

import string
from collections.abc import Sequence

from nprpy._base.conversions import abbreviate
from nprpy._core import checks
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
