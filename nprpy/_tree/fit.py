"""`tree`: classification and regression trees from a formula."""

import copy
from collections.abc import Mapping
from typing import Any

import numpy as np

from nprpy._base.missing import NaAction, na_omit, na_rule
from nprpy._core import checks
from nprpy._core.printing import Code, call_text, in_data
from nprpy._core.signature import r_call
from nprpy._core.types import Data
from nprpy._formula import model_frame
from nprpy._formula.update import Arguments
from nprpy._tree.control import TreeControl, tree_control
from nprpy._tree.grow import Grower, Rule
from nprpy._tree.model import Tree
from nprpy._tree.sample import TreeSample, tree_sample


@r_call("tree::tree")
def tree(
    formula: str,
    data: Data | None = None,
    weights: Data | None = None,
    subset: Data | None = None,
    na_action: NaAction = na_omit,
    control: TreeControl | Mapping[str, float] | None = None,
    method: str = "recursive.partition",
    split: str = "deviance",
    model: bool = False,
    x: bool = False,
    y: bool = True,
    wts: bool = True,
    *,
    mincut: float | None = None,
    minsize: float | None = None,
    mindev: float | None = None,
) -> Tree:
    """Grow a classification or regression tree, as R's ``tree``.

    Parameters
    ----------
    formula : str
        A factor or text response gives a classification tree, and any other a regression tree.
        Each term is one predictor; there may be no interactions.
    data : DataFrame, optional
    weights : array_like or str, optional
        Non-negative case weights.
    subset : array_like or str, optional
        A mask or positions.
    na_action : callable
        Incomplete rows are dropped by default. With `na_pass` a row stays at the first split for
        which its value is missing.
    control : TreeControl or dict, optional
        From `tree_control`.
    method : {"recursive.partition"}
    split : {"deviance", "gini"}
        The criterion in classification. Gini ignores `mindev`.
    model, x, y, wts : bool
        In R these size the result. Here they only decide what `names` lists: a fit always has its
        training data.
    mincut, minsize, mindev : float, optional
        The arguments of `tree_control`, instead of `control`.

    Returns
    -------
    Tree
        `frame` has a row per node, indexed by node number, with the columns ``var``, ``n``,
        ``dev``, ``yval``, ``splits.cutleft``, ``splits.cutright`` and ``yprob.<class>``. `where`
        holds each training row's position in it.

    Notes
    -----
    Each predictor is sorted once, so a level of the tree costs O(np). With three or more classes
    all subsets of an unordered factor's levels are searched, and it may have at most 32.

    Unlike R, unequal weights and the Gini index are scored correctly for numeric predictors, and
    there is no limit on depth or nodes.

    References
    ----------
    Breiman, Friedman, Olshen and Stone (1984). Classification and Regression Trees. Wadsworth.

    Ripley (1996). Pattern Recognition and Neural Networks, chapter 7. Cambridge University Press.

    Examples
    --------
    >>> from nprpy import data, tree
    >>> tree("dist ~ speed", data("cars"), mindev=0.1)
    node), split, n, deviance, yval
          * denotes terminal node
    <BLANKLINE>
    1) root 50 32540 42.98
      2) speed < 17.5 31  8307 29.32
        4) speed < 12.5 15  1176 18.20 *
        5) speed > 12.5 16  3535 39.75 *
      3) speed > 17.5 19  9016 65.26
        6) speed < 23.5 14  2847 55.71 *
        7) speed > 23.5 5  1318 92.00 *
    """
    if checks.option(method, "method", ("recursive.partition", "model.frame")) == "model.frame":
        raise NotImplementedError(
            "'method' \"model.frame\" is not implemented; use the fit's .model"
        )
    gini = checks.option(split, "split", ("deviance", "gini")) == "gini"
    stored = {"model": model, "x": x, "y": y, "wts": wts}
    listed = [name for name, value in stored.items() if checks.flag(value, name)]
    frame = model_frame(
        formula,
        data,
        subset=subset,
        weights=weights,
        na_action=na_action,
        allow_offset=True,
        allow_inf=True,
        private=False,
    )
    sample = tree_sample(frame)
    settings = {"mincut": mincut, "minsize": minsize, "mindev": mindev}
    nodes, where = Grower(sample).grow(growth_rule(sample, control, settings, gini), last=True)

    written = {
        "formula": Code(frame.terms.formula),
        "data": None if data is None else Code("data"),
        "weights": in_data(weights, "weights"),
        "subset": in_data(subset, "subset"),
        "na.action": None if na_action is na_omit else Code(f"na.{na_rule(na_action)}"),
        "control": None if control is None else Code("control"),
        "split": "gini" if gini else None,
    }
    selection = {"data": data, "weights": weights, "subset": subset, "split": split}
    selection |= {"na_action": f"na_{na_rule(na_action)}", "control": copy.copy(control)}
    return Tree(
        _arguments=Arguments(selection | settings | stored),
        where=where,
        call=call_text("tree", written | settings),
        _nodes=nodes,
        _sample=sample,
        _listed=tuple("weights" if name == "wts" else name for name in listed),
    )


def growth_rule(
    sample: TreeSample,
    control: TreeControl | Mapping[str, float] | None,
    settings: Mapping[str, float | None],
    gini: bool = False,
) -> Rule:
    """The rule that `control`, or else the `settings` that are not None, give for a sample."""
    n = len(sample.y)
    given: dict[str, Any] = {name: value for name, value in settings.items() if value is not None}
    if control is not None and given:
        raise TypeError(f"R would ignore {next(iter(given))!r} beside 'control'; put it in there")
    if control is None or isinstance(control, Mapping):
        control = tree_control(**{"nobs": n, **(control or given)})
    if not isinstance(control, TreeControl):
        raise TypeError(f"'control' must come from tree_control(), not {control!r}")
    if control.nobs < n:
        raise ValueError(f"'nobs' of 'control' is {control.nobs}, but there are {n} rows")
    if gini and sample.coding.classes is not None and (gaps := np.isnan(sample.columns)).any():
        name = sample.coding.names[gaps.any(axis=1).argmax()]
        raise ValueError(f'{name!r} has missing values, which split="gini" does not take')
    return Rule(int(control.mincut), int(control.minsize), max(control.mindev, 0.0), gini)
