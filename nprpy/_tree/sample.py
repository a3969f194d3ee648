"""From a tree's frame and settings to the arrays and the rule that it grows by."""

import functools
import math
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from nprpy._base.factors import from_codes, level_labels, to_factor
from nprpy._base.frames import as_data_frame
from nprpy._core import checks
from nprpy._core.attributes import storable_factor
from nprpy._core.checks import prior_weights, require_finite
from nprpy._core.messages import warn
from nprpy._core.printing import label
from nprpy._core.result import Record, Result
from nprpy._core.signature import python_name, r_call
from nprpy._core.threads import map_blocks
from nprpy._core.types import Array, Data, Floats, Ints
from nprpy._formula.frame import ModelFrame, Terms
from nprpy._tree.grow_kernels import NUMERIC, ORDERED, UNORDERED
from nprpy._tree.nodes import TreeNodes

_VALUES_IN_CACHE = 100_000
GAP_LEVEL = "NA"


class TreeCoding(Record):
    """How a model's variables become numbers."""

    terms: Terms
    #: A name per predictor. A matrix gives one per column.
    names: tuple[str, ...]
    kinds: Ints
    #: Each predictor's levels as text; none for a numeric one.
    levels: tuple[tuple[str, ...], ...]
    #: The predictors in which a missing value is the level `GAP_LEVEL`.
    filled: tuple[int, ...] = ()

    @property
    def response(self) -> str:
        return self.terms.response.name if self.terms.response else ""

    @property
    def classes(self) -> list[Any] | None:
        """The levels of the response, or None in regression."""
        return self.terms.response.levels if self.terms.response else None

    @property
    def class_names(self) -> list[str]:
        return [label(level) for level in self.classes or ()]

    def factor(self, codes: Ints) -> pd.Categorical:
        """Class codes as a factor like the response."""
        ordered = self.terms.response is not None and self.terms.response.ordered
        return _factor(codes, ordered, self.classes or ())

    def split_variables(self, positions: Ints) -> pd.Categorical:
        """Positions of predictors, with -1 for a leaf, as a factor of their names."""
        return _factor(positions + 1, False, ["<leaf>", *self.names])

    def fill(self, columns: Floats) -> Floats:
        """The coded predictors themselves, with the gaps of the `filled` ones filled."""
        for j in self.filled:
            columns[j, np.isnan(columns[j])] = self.levels[j].index(GAP_LEVEL)
        return columns

    def new_columns(self, newdata: Data) -> Floats:
        """The predictors of new data, a row each. A level that the fit has not seen is missing."""
        return self.fill(_columns(self._new_frame(newdata)))

    def look_up(self, newdata: Data, nodes: TreeNodes, by_node: Array) -> Array:
        """For each new row, the entry of the node where it ends. A few are coded at a time."""
        frame = self._new_frame(newdata)
        rows = _predictor_rows(frame)
        out = np.empty((frame.n, *by_node.shape[1:]), by_node.dtype)
        step = max(_VALUES_IN_CACHE // max(len(rows), 1), 2048)

        def fill(start: int, stop: int) -> None:
            for first in range(start, stop, step):
                part = slice(first, min(first + step, stop))
                columns = np.array([row[part] for row in rows]).reshape(
                    len(rows), part.stop - first
                )
                by_node.take(nodes.descend(self.fill(columns)), 0, out[part], "clip")

        map_blocks(fill, frame.n, cost_each=nodes.row_cost + len(rows))
        return out

    def new_sample(
        self, newdata: Data, nwts: Data | None, *, response_needed: bool
    ) -> "TreeSample":
        """New rows with their response and weights."""
        try:
            frame = self._new_frame(newdata, response=True)
        except ValueError:
            if response_needed:
                raise
            frame = self._new_frame(newdata)
        y = np.full(frame.n, np.nan) if frame.response is None else _response(frame)
        w = None if nwts is None else prior_weights(nwts, frame.n, "nwts")
        sample = _sample(self, self.fill(_columns(frame)), y, w)
        if response_needed and len(sample.unanswered):
            raise ValueError(
                f"{self.response!r} is missing, or a class that the fit has not seen, in row "
                f"{sample.unanswered[0]} of 'newdata'"
            )
        return sample

    def _new_frame(self, newdata: Data, response: bool = False) -> ModelFrame:
        return self.terms.new_frame(
            newdata, response=response, unknown_is_missing=True, allow_inf=True, private=False
        )


class TreeSample(Record):
    """The rows that a tree is grown on."""

    coding: TreeCoding
    #: A row per predictor, with factors as codes and NaN for a missing value.
    columns: Floats
    #: The response less any offset, or its class codes. Where it is missing, it and `w` are 0.
    y: Floats
    w: Floats
    #: The rows whose response is missing.
    unanswered: Ints

    @property
    def observed(self) -> Floats:
        """`y` with its gaps."""
        y = self.y.copy()
        y[self.unanswered] = np.nan
        return y

    def response(self) -> Floats | pd.Categorical:
        """The response as numbers or as a factor."""
        y = self.observed
        return y if self.coding.classes is None else self.coding.factor(_as_codes(y))

    def data_frame(self) -> pd.DataFrame:
        """The response and the predictors, as R's model frame."""
        coding = self.coding
        recipes = [recipe for recipe in coding.terms.predictors for _ in range(recipe.width)]
        columns = {coding.response: self.response()}
        for name, values, recipe in zip(coding.names, self.columns, recipes, strict=True):
            columns[name] = values
            if recipe.levels is not None:
                columns[name] = from_codes(_as_codes(values), recipe.levels, ordered=recipe.ordered)
        return pd.DataFrame(columns)


def tree_sample(frame: ModelFrame) -> TreeSample:
    """Check a model frame, and code it."""
    if any(len(term) > 1 for term in frame.terms.terms):
        raise ValueError("'formula' has interaction terms, which a tree does not take")
    sample = _sample(_coding(frame), _columns(frame), _response(frame), frame.weights)
    if len(sample.unanswered) and not sample.w.any():
        raise ValueError(f"{sample.coding.response!r} is missing in every row that has weight")
    return sample


def _sample(coding: TreeCoding, columns: Floats, y: Floats, w: Floats | None) -> TreeSample:
    w = np.ones(len(y)) if w is None else w
    if len(unanswered := np.isnan(y).nonzero()[0]):
        y[unanswered] = w[unanswered] = 0.0
    return TreeSample(coding=coding, columns=columns, y=y, w=w, unanswered=unanswered)


def _coding(frame: ModelFrame) -> TreeCoding:
    names: list[str] = []
    kinds: list[int] = []
    levels: list[tuple[str, ...]] = []
    for variable, recipe in zip(frame.predictors, frame.terms.predictors, strict=True):
        if recipe.width == 1:
            names.append(recipe.name)
        else:
            suffixes = variable.columns or range(1, recipe.width + 1)
            names += [f"{recipe.name}.{suffix}" for suffix in suffixes]
        kind = NUMERIC if recipe.levels is None else ORDERED if recipe.ordered else UNORDERED
        kinds += [kind] * recipe.width
        levels += [tuple(map(label, recipe.levels or ()))] * recipe.width
    return TreeCoding(
        terms=frame.terms, names=tuple(names), kinds=np.array(kinds, np.int64), levels=tuple(levels)
    )


def _as_numbers(values: Floats | pd.Categorical) -> Floats:
    if isinstance(values, np.ndarray):
        return values
    codes = values.codes.astype(np.float64)
    codes[codes < 0] = np.nan
    return codes


def _as_codes(values: Floats) -> Ints:
    return np.nan_to_num(values, nan=-1).astype(np.int64)


def _factor(codes: Ints, ordered: bool, levels: Sequence[Any]) -> pd.Categorical:
    return storable_factor(codes, _factor_type(ordered, *levels))


@functools.lru_cache(maxsize=32, typed=True)
def _factor_type(ordered: bool, *levels: Any) -> pd.CategoricalDtype:
    """Cached, because pandas takes longer to check levels than a small tree takes to grow."""
    return pd.CategoricalDtype(pd.Index(levels), ordered)


def _predictor_rows(frame: ModelFrame) -> list[Floats]:
    coded = [_as_numbers(variable.values) for variable in frame.predictors]
    return [row for values in coded for row in (values.T if values.ndim == 2 else [values])]


def _columns(frame: ModelFrame) -> Floats:
    rows = _predictor_rows(frame)
    return np.array(rows, np.float64).reshape(len(rows), frame.n)


def _response(frame: ModelFrame) -> Floats:
    name, values, *_ = frame.outcome()
    if values.ndim > 1:
        raise ValueError(f"the response {name!r} must be a vector, but has shape {values.shape}")
    if frame.offset is None:
        return require_finite(np.array(_as_numbers(values)), name, "nan")
    if isinstance(values, pd.Categorical):
        raise ValueError("'formula' has an offset, which a classification tree does not take")
    return require_finite(values - frame.offset, name, "nan")


class TreeControl(Result):
    """The settings from `tree_control`."""

    mincut: float
    minsize: float
    mindev: float
    #: R's estimate of the number of nodes, which is no limit here.
    nmax: int
    nobs: int


@r_call("tree::tree.control")
def tree_control(
    nobs: float, mincut: float | None = None, minsize: float | None = None, mindev: float = 0.01
) -> TreeControl:
    """The settings that stop a tree's growth, as R's ``tree.control``.

    Parameters
    ----------
    nobs : int
        The number of training rows, or more.
    mincut : float, default 5
        The fewest rows in a child (for a split on a factor, the least weight).
    minsize : float, default 10
        The least weight of a node that is split.
    mindev : float
        A split must reduce the deviance by more than this share of the root's.

    Returns
    -------
    TreeControl
        With fields `mincut`, `minsize`, `mindev`, `nmax` and `nobs`.

    Notes
    -----
    `mincut` is at most half of `minsize`. If only one is given, the other gives way to it.

    Examples
    --------
    >>> from nprpy import tree_control
    >>> tree_control(100, minsize=7).mincut
    3.0
    """
    rows = checks.integer(nobs, "nobs", at_least=0, truncate=True)
    cut = 5.0 if mincut is None else checks.number(mincut, "mincut")
    size = 10.0 if minsize is None else checks.number(minsize, "minsize")
    if cut > size / 2:
        if mincut is None:
            cut = float(math.floor(size / 2))
        elif minsize is None:
            size = 2 * cut
        else:
            raise ValueError(f"'mincut' ({cut:g}) must be at most half of 'minsize' ({size:g})")
    cut, size = max(cut, 1.0), max(size, 2.0)
    return TreeControl(
        mincut=cut,
        minsize=size,
        mindev=checks.number(mindev, "mindev"),
        nmax=math.ceil(4 * rows / (size - 1)),
        nobs=rows,
    )


class Rule(NamedTuple):
    """When and how nodes are split."""

    mincut: int = 5
    minsize: int = 10
    mindev: float = 0.01
    gini: bool = False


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


@r_call("tree::na.tree.replace")
def na_tree_replace(frame: Data) -> pd.DataFrame:
    """Give the missing values of factors the level "NA", as R's ``na.tree.replace``.

    As the `na_action` of `tree`, it also drops the rows whose response is missing. In new data, a
    missing or unknown value of such a factor then counts as "NA" too.

    Parameters
    ----------
    frame : DataFrame
        Only its factors and text columns may have missing values.

    Returns
    -------
    DataFrame
        A copy, in which each of those that had a gap is a factor with a last level "NA".

    Examples
    --------
    >>> from nprpy import na_tree_replace
    >>> na_tree_replace({"answer": ["yes", None, "no"]}).answer.cat.categories.tolist()
    ['no', 'yes', 'NA']
    """
    table = as_data_frame(frame)
    for position, (name, column) in enumerate(list(table.items())):
        if column.hasnans:
            if column.dtype.kind != "O":
                raise _not_a_factor(name)
            filled: Any = with_gap_level(to_factor(column, str(name)))
            table.isetitem(position, filled)
    return table


def with_gap_level(factor: pd.Categorical) -> pd.Categorical:
    """The factor with any missing values as the level "NA"."""
    if not (gaps := factor.codes < 0).any():
        return factor
    gap = [*level_labels(factor), GAP_LEVEL].index(GAP_LEVEL)
    codes = factor.codes + gaps * factor.codes.dtype.type(gap + 1)  # pandas' type has room for that
    return from_codes(codes, _extended(factor.categories.tolist()), ordered=bool(factor.ordered))


def asks_for_replacing(na_action: object) -> bool:
    """Whether a tree's `na_action` is `na_tree_replace`, or its name."""
    if isinstance(na_action, str):
        return python_name(na_action) == "na_tree_replace"
    return na_action is na_tree_replace


def with_gaps_as_levels(sample: TreeSample) -> TreeSample:
    """The rows that have a response, with the level "NA" in each factor that has gaps."""
    if lost := len(sample.unanswered):
        warn(f"{lost} rows are left out, because their response is missing")
    columns, y, w = (
        np.ascontiguousarray(np.delete(values, sample.unanswered, axis=-1))
        for values in (sample.columns, sample.y, sample.w)
    )
    coding = sample.coding
    filled = np.flatnonzero(np.isnan(columns).any(axis=1)).tolist()
    levels = list(coding.levels)
    for j in filled:
        if not levels[j]:
            raise _not_a_factor(coding.names[j])
        levels[j] = tuple(_extended(list(levels[j])))
    names = {coding.names[j] for j in filled}
    recipes = tuple(
        recipe._replace(levels=_extended(recipe.levels))
        if recipe.levels and recipe.name in names
        else recipe
        for recipe in coding.terms.predictors
    )
    terms = coding.terms._replace(predictors=recipes)
    coding = coding._replace(terms=terms, levels=tuple(levels), filled=tuple(filled))
    return TreeSample(
        coding=coding, columns=coding.fill(columns), y=y, w=w, unanswered=sample.unanswered[:0]
    )


def _extended(levels: list[Any]) -> list[Any]:
    return levels if GAP_LEVEL in map(label, levels) else [*levels, GAP_LEVEL]


def _not_a_factor(name: object) -> ValueError:
    return ValueError(
        f"{name!r} has missing values, which only a factor can take as a level; use cut() on it, "
        "or na_action=na_pass"
    )
