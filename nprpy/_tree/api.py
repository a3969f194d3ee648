"""`tree`, and the fitted tree with its methods."""

import copy
from collections.abc import Mapping
from typing import TYPE_CHECKING, Any, Literal, overload

import numpy as np
import pandas as pd

from nprpy._base.missing import NaAction, na_omit, na_pass, na_rule
from nprpy._core import checks
from nprpy._core.named import NamedArray
from nprpy._core.printing import Code, call_text, in_data
from nprpy._core.result import Result, lazy_field
from nprpy._core.signature import r_call
from nprpy._core.types import Array, Data, Floats, Ints
from nprpy._formula.features import classifies_factors
from nprpy._formula.frame import Terms, model_frame
from nprpy._formula.update import Arguments
from nprpy._graphics.parameters import Par
from nprpy._tree.grow import Grower
from nprpy._tree.nodes import TreeNodes, likeliest_classes
from nprpy._tree.plot import TreeLayout, draw_tree, label_tree
from nprpy._tree.report import TreeSummary, cut_labels, tree_text
from nprpy._tree.sample import (
    TreeControl,
    TreeSample,
    asks_for_replacing,
    growth_rule,
    tree_sample,
    with_gaps_as_levels,
)

if TYPE_CHECKING:
    from matplotlib.axes import Axes


class Tree(Result):
    """A classification or regression tree; `tree` describes its fields."""

    _positions = ("where",)

    where: Ints
    call: str
    _nodes: TreeNodes
    _sample: TreeSample
    #: Which of ``model``, ``x``, ``y`` and ``weights`` `names` lists. All are always available.
    _listed: tuple[str, ...]
    #: The call's other arguments; None for a tree that was made from another.
    _arguments: Arguments | None
    #: The fields of the `Rule` that it grew by.
    _rule: tuple[Any, ...]
    #: The positions of its rows in the data, unless they are all of it or are not known.
    _kept: Ints | None = None

    @classmethod
    def _migrated(cls, state: dict[str, Any], version: int) -> dict[str, Any]:
        # Format 1 has the rule only among the arguments, which a pruned tree did not keep.
        given = state["_arguments"].values if state["_arguments"] else {}
        settings = {name: given.get(name) for name in ("mincut", "minsize", "mindev")}
        gini = "gini".startswith(given.get("split", "deviance"))
        rule = growth_rule(state["_sample"], given.get("control"), settings, gini)
        return state | {"_rule": tuple(rule)}

    def _names(self) -> tuple[str, ...]:
        return ("frame", "where", "terms", "call", *self._listed)

    @lazy_field
    def frame(self) -> pd.DataFrame:
        nodes, coding = self._nodes, self._sample.coding
        left, right = cut_labels(nodes, coding)
        fits = nodes.fits.T.copy()
        columns: dict[str, Any] = {
            "var": coding.split_variables(nodes.variable),
            "n": nodes.size.copy(),
            "dev": nodes.deviance.copy(),
            "yval": fits[0] if nodes.classes is None else coding.factor(nodes.classes),
            "splits.cutleft": left,
            "splits.cutright": right,
        }
        for k, name in enumerate(coding.class_names):
            columns[f"yprob.{name}"] = fits[k]
        numbers = nodes.numbers()
        index = pd.Index(
            np.array(numbers, np.int64 if max(numbers) < 2**63 else object), copy=False
        )
        return pd.DataFrame(columns, index, copy=False)

    @property
    def terms(self) -> Terms:
        return self._sample.coding.terms

    @lazy_field
    def y(self) -> Floats | pd.Categorical:
        return self._sample.response()

    @lazy_field
    def weights(self) -> Floats:
        return self._sample.w

    @lazy_field
    def x(self) -> NamedArray:
        coding = self._sample.coding
        is_factor = [bool(levels) for levels in coding.levels]
        return NamedArray(self._sample.columns.T + is_factor, None, coding.names)

    @lazy_field
    def model(self) -> pd.DataFrame:
        return self._sample.data_frame()

    def _report(self) -> str:
        return tree_text(self._nodes, self._sample.coding)

    def _require_classes(self, what: str) -> Ints:
        if self._nodes.classes is None:
            raise ValueError(f"{what} is only for classification trees, and this is a regression")
        return self._nodes.classes

    def _errors(self) -> Floats:
        """The misclassified weight that passes each node, and that ends at it."""
        self._require_classes("counting misclassified rows")
        nodes, sample = self._nodes, self._sample
        return nodes.training_costs(
            self.where, sample.y, sample.w, nodes.error_losses(), "misclass"
        )

    @overload
    def _predict(self, newdata: Data | None = ..., *, type: Literal["class"]) -> pd.Categorical: ...
    @overload
    def _predict(
        self,
        newdata: Data | None = ...,
        type: str = ...,
        split: bool = ...,
        nwts: Data | None = ...,
        eps: float = ...,
    ) -> Any: ...
    @r_call("tree::predict.tree")
    def _predict(
        self,
        newdata: Data | None = None,
        type: str = "vector",
        split: bool = False,
        nwts: Data | None = None,
        eps: float = 1e-3,
    ) -> Any:
        """Send rows down the tree.

        Parameters
        ----------
        newdata : DataFrame, optional
            By default the training rows. A row stops at a split for which its value is missing, or
            is a level that the node has not seen.
        type : {"vector", "tree", "class", "where"}
            The means or class probabilities; the tree with the counts and deviances of the new
            rows; the likeliest class, with ties drawn at random; or the positions in `frame`.
        split : bool
            Share a row that would stop between both branches, and average the leaves.
        nwts : array_like, optional
            Weights of the new rows, for ``type="tree"``.
        eps : float
            What stands in for a probability of 0, for ``type="tree"``.
        """
        kind = checks.option(type, "type", ("vector", "tree", "class", "where"))
        split = checks.flag(split, "split")
        eps = checks.number(eps, "eps", at_least=0)
        nodes, coding = self._nodes, self._sample.coding
        if kind == "class":
            self._require_classes('type="class"')
        if nwts is not None and (kind != "tree" or newdata is None):
            raise TypeError("'nwts' weights the rows of 'newdata', and only for type=\"tree\"")
        if split and kind in ("tree", "where"):
            raise TypeError(f"'split' shares rows between nodes, so it cannot give type={kind!r}")
        if kind == "tree":
            return self if newdata is None else self._rescored(newdata, nwts, eps)

        by_node: Array = nodes.fits if kind == "vector" else np.arange(nodes.count)
        found: Array
        if split:
            columns = self._sample.columns if newdata is None else coding.new_columns(newdata)
            found = nodes.average_leaves(columns)
        elif newdata is None:
            found = by_node.take(self.where, axis=0)
        else:
            found = coding.look_up(newdata, nodes, by_node)
        if kind == "class":
            where: Array = np.arange(len(found)) if split else found
            return coding.factor(likeliest_classes(found if split else nodes.fits, where))
        if kind == "where":
            return found
        return found[:, 0] if nodes.classes is None else NamedArray(found, None, coding.class_names)

    def _predicted_classes(self, newdata: Data) -> pd.Categorical | None:
        """The predicted classes; None in regression."""
        return None if self._nodes.classes is None else self._predict(newdata, "class")

    def _class_probabilities(self, newdata: Data | None) -> tuple[Floats, list[Any]] | str:
        """The shares of the classes in the node where each row ends."""
        if (classes := self._sample.coding.classes) is None:
            return "it was fitted to numbers; make the response a factor"
        return self._predict(newdata).values, classes

    def _as_frame(self) -> pd.DataFrame:
        """The table of nodes."""
        return self.frame.copy()

    def _rescored(self, newdata: Data, nwts: Data | None, eps: float) -> "Tree":
        nodes = self._nodes
        new = self._sample.coding.new_sample(newdata, nwts, response_needed=False)
        where = nodes.descend(new.columns)
        ones = np.ones(len(where))
        size = nodes.costs(where, 0 * ones, ones, np.ones((nodes.count, 1)))[0]
        w = new.w.copy()
        w[new.unanswered] = 1.0
        deviance = nodes.costs(where, new.observed, w, nodes.log_losses(eps))[0]
        if len(new.unanswered) == len(where):
            deviance[:] = np.nan
        return self._replace(
            where=where,
            call='predict.tree(object = object, newdata = newdata, type = "tree")',
            _nodes=nodes._replace(size=size, deviance=deviance),
            _sample=new,
            _kept=None,
            _arguments=None,
        )

    @r_call("tree::residuals.tree")
    def _residuals(self, type: str = "usual") -> Floats:
        """The unweighted residuals of the training rows.

        Parameters
        ----------
        type : {"usual", "pearson", "deviance"}
            In regression all are y less the fit. In classification, with p the fitted probability
            of the row's own class, they are 1 for a misclassified row, (1 - p)/p and -2 log p.
        """
        kind = checks.option(type, "type", ("usual", "pearson", "deviance"))
        nodes, sample = self._nodes, self._sample
        values: Floats
        if nodes.classes is None:
            values = sample.y - nodes.fits[:, 0][self.where]
        elif kind == "usual":
            values = 1.0 * (sample.y != nodes.classes[self.where])
        else:
            with np.errstate(divide="ignore"):
                table = (
                    (1 - nodes.fits) / nodes.fits if kind == "pearson" else -2 * np.log(nodes.fits)
                )
            values = table[self.where, sample.y.astype(np.int64)] + 0.0
        values[sample.unanswered] = np.nan
        return values

    @r_call("tree::deviance.tree")
    def _deviance(self, detail: bool = False) -> Any:
        """The sum of the leaves' deviances.

        Parameters
        ----------
        detail : bool
            Give every node's deviance instead.
        """
        nodes = self._nodes
        if checks.flag(detail, "detail"):
            return nodes.deviance.copy()
        return float(nodes.deviance[nodes.is_leaf].sum())

    @r_call("stats::update")
    def _update(self, formula: str | None = None, **changes: Any) -> "Tree":
        """Regrow with a `formula` in which ``.`` is what stood there, or with other arguments."""
        if self._arguments is None:
            raise TypeError("update() needs a tree as it was grown, not pruned or rescored")
        return self._arguments.refit(tree, self.terms, formula, changes)

    @r_call("tree::summary.tree")
    def _summary(self) -> TreeSummary:
        """The tree's size, deviance and errors."""
        nodes, coding = self._nodes, self._sample.coding
        used = [j for j in dict.fromkeys(nodes.variable.tolist()) if j >= 0]
        size, total = (nodes.count + 1) // 2, float(nodes.size[0])
        regression = nodes.classes is None
        return TreeSummary(
            call=self.call,
            type=f"\n{'Regression' if regression else 'Classification'} tree:\n",
            used=coding.split_variables(np.array(used, int))
            if len(used) < len(coding.names)
            else None,
            size=size,
            df=total - size,
            dev=float(self._deviance()),
            misclass=None if regression else np.array([np.add.reduce(self._errors()[1]), total]),
            residuals=self._residuals() if regression else None,
        )

    @r_call("tree::plot.tree", refuses={"y": "leave it out"})
    def _plot(
        self, *, type: str = "proportional", ax: "Axes | None" = None, **pars: Par
    ) -> TreeLayout:
        """Draw the branches, and return the `x` and `y` of each node.

        Parameters
        ----------
        type : {"proportional", "uniform"}
            Whether a branch is as long as the fall in deviance at its split, or all are alike.
        ax : matplotlib axes, optional
        **pars
            Graphical parameters.
        """
        return draw_tree(self._nodes, type, ax, pars)

    @r_call("tree::text.tree")
    def _text(
        self,
        splits: bool = True,
        label: str | None = "yval",
        all: bool = False,
        pretty: int | None = None,
        digits: int = 4,
        adj: Data | None = None,
        xpd: bool = True,
        *,
        ax: "Axes | None" = None,
        **pars: Par,
    ) -> None:
        """Label the tree that was last drawn. Labels move or shrink rather than overlap.

        Parameters
        ----------
        splits : bool
            Write the left branch's condition above each inner node.
        label : str or None
            The column of `frame`, or the class whose probability, to write below the leaves.
        all : bool
            Write it below the inner nodes too.
        pretty : int or None
            None for levels as letters, 0 for their names, or a length to abbreviate them to.
        digits : int
            Significant digits.
        adj, xpd, **pars
            Graphical parameters.
        ax : matplotlib axes, optional
        """
        pars |= {"adj": adj, "xpd": xpd}
        label_tree(self._nodes, self._sample.coding, splits, label, all, pretty, digits, ax, pars)


def require_tree(value: object, name: str) -> Tree:
    """The value itself, which must be a fitted tree."""
    if not isinstance(value, Tree):
        raise TypeError(f"{name!r} must be a fit from tree(), not a {type(value).__name__}")
    return value


@classifies_factors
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
        which its value is missing. With `na_tree_replace` a factor's gaps are a level.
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
    replaces = asks_for_replacing(na_action)
    action = "tree_replace" if replaces else na_rule(na_action)
    frame = model_frame(
        formula,
        data,
        subset=subset,
        weights=weights,
        na_action=na_pass if replaces else na_action,
        allow_offset=True,
        allow_inf=True,
        private=False,
    )
    sample, kept = tree_sample(frame), frame.rows.kept
    if replaces:
        kept = np.delete(np.arange(frame.n) if kept is None else kept, sample.unanswered)
        sample = with_gaps_as_levels(sample)
    settings = {"mincut": mincut, "minsize": minsize, "mindev": mindev}
    rule = growth_rule(sample, control, settings, gini)
    nodes, where = Grower(sample).grow(rule, last=True)

    written = {
        "formula": Code(frame.terms.formula),
        "data": None if data is None else Code("data"),
        "weights": in_data(weights, "weights"),
        "subset": in_data(subset, "subset"),
        "na.action": None if na_action is na_omit else Code(f"na.{action.replace('_', '.')}"),
        "control": None if control is None else Code("control"),
        "split": "gini" if gini else None,
    }
    selection: dict[str, Any] = {"data": data, "weights": weights, "subset": subset, "split": split}
    selection |= {"na_action": f"na_{action}", "control": copy.copy(control)}
    return Tree(
        _arguments=Arguments(selection | settings | stored),
        where=where,
        call=call_text("tree", written | settings),
        _nodes=nodes,
        _rule=tuple(rule),
        _kept=kept,
        _sample=sample,
        _listed=tuple("weights" if name == "wts" else name for name in listed),
    )
