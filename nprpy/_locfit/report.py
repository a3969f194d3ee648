"""A fit's call, its codes, and what R prints of it."""

import math
from collections.abc import Mapping
from typing import Any

import numpy as np

from nprpy._core.named import NamedArray
from nprpy._core.printing import Code, call_text, format_number, signif
from nprpy._core.result import Record, Result
from nprpy._locfit.engine import LocfitEstimate
from nprpy._locfit.kernels.layout import (
    BINOMIAL,
    DENSITY,
    GAMMA,
    GAUSSIAN,
    GEOMETRIC,
    HAZARD,
    POISSON,
    RATE,
)
from nprpy._locfit.options import LocfitStructure

#: Each family as `print` and as `summary` name it.
_FAMILIES = {
    DENSITY: ("Density", "Density Estimation"),
    RATE: ("PP Rate", "Poisson process rate estimation"),
    HAZARD: ("Hazard", "Hazard Rate Estimation"),
    GAUSSIAN: ("Gaussian", "Local Regression"),
    BINOMIAL: ("Logistic", "Local Likelihood - Binomial"),
    POISSON: ("Poisson", "Local Likelihood - Poisson"),
    GAMMA: ("Gamma", "Local Likelihood - Gamma"),
    GEOMETRIC: ("Geometric", "Local Likelihood - Geometric"),
}
#: Each structure's code and label.
_STRUCTURES = {
    "tree": (1, "Rectangular Tree"),
    "data": (3, "Data"),
    "grid": (4, "Rectangular Grid"),
    "kdtree": (5, "k-d tree"),
    "crossval": (7, "Cross Validation"),
    "pres": (8, "User-provided"),
    "xbar": (9, "NA"),
    "none": (10, "NA"),
}
_QUASI = 64
#: Vectors up to this length are kept as tuples, so that `read_model` can remember them.
_SHORT = 3
_PLAIN = (str, int, float, LocfitStructure)


class LocfitCall(Record):
    """How a fit was asked for."""

    function: str
    #: The text that stands for each argument that holds data.
    data: dict[str, str]
    options: dict[str, Any]

    def text(self) -> str:
        """The call as R prints it."""
        shown = {name: Code(text) for name, text in self.data.items()}
        options = {
            name: Code(_structure_text(value)) if isinstance(value, LocfitStructure) else value
            for name, value in self.options.items()
        }
        return call_text(self.function, shown | options)


def record_call(function: str, data: Mapping[str, Any], options: Mapping[str, Any]) -> LocfitCall:
    """A call that keeps no hold on the user's objects."""
    texts = {k: v if isinstance(v, str) else k for k, v in data.items() if v is not None}
    kept = {name: _private(value) for name, value in options.items() if value is not None}
    return LocfitCall(function=function, data=texts, options=kept)


def _private(value: Any) -> Any:
    if isinstance(value, _PLAIN):
        return value
    if type(value) is not np.ndarray and isinstance(value, Mapping):
        return {key: np.array(entry) for key, entry in value.items()}
    array = np.asarray(value)
    return (*array.tolist(),) if array.ndim == 1 and len(array) <= _SHORT else array.copy()


def _structure_text(ev: LocfitStructure) -> str:
    function = {"grid": "lfgrid", "data": "dat", "crossval": "dat"}.get(ev.type, ev.type)
    arguments: dict[str, Any] = {"cv": True} if ev.type == "crossval" else {}
    if ev.type.endswith("tree"):
        function, arguments["cut"] = "rbox", None if ev.cut == 0.8 else ev.cut
        arguments["type"] = None if ev.type == "tree" else ev.type
    for name in ("mg", "ll", "ur"):
        if (values := ev[name]).any():
            arguments[name] = values if len(values) > 1 else values[0]
    return call_text(function, arguments, cutoff=500)


def integer_settings(estimate: LocfitEstimate, coefficients: int) -> NamedArray:
    """R's ``mi``."""
    model, (d, n) = estimate.model, estimate.sample.x.shape
    entries = {
        "n": n,
        "p": coefficients,
        "deg0": model.deg,
        "deg": model.deg,
        "d": d,
        "acri": ("none", "cp", "ici").index(model.acri),
        "ker": model.kern,
        "kt": 1 + model.product,
        "it": 1,
        "mint": model.mint,
        "mxit": model.maxit,
        "renorm": model.renorm,
        "ev": _STRUCTURES[model.ev.type][0],
        "tg": model.family + _QUASI * model.quasi,
        "link": model.link,
        "dc": model.dc,
        "mk": model.maxk,
        "debug": 0,
        "geth": 0,
        "pc": estimate.surface.polynomial is not None,
        "ubas": 0,
    }
    return NamedArray(np.array(list(entries.values()), dtype=np.int64), entries)


def structure_sizes(estimate: LocfitEstimate) -> NamedArray:
    """R's ``nvc``. Storage is never larger than what is used."""
    mesh = estimate.surface.mesh
    vertices, d = mesh.vertices.shape
    cells = int(mesh.kind == "tree")
    if mesh.kind == "kdtree":
        cells = 2 * vertices - 3 if mesh.cells is None else len(mesh.cells)
    corners = 2**d if mesh.kind in ("tree", "kdtree", "grid") else 0
    names = ("nvm", "ncm", "vc", "nv", "nc")
    return NamedArray(np.array([vertices, cells, corners, vertices, cells]), names)


def fit_text(call: str, estimate: LocfitEstimate, df: float, rv: float) -> str:
    """What R prints of a fit."""
    return (
        f"Call:\n{call}\n\n"
        f"Number of observations:          {estimate.sample.x.shape[1]} \n"
        f"Family:  {_FAMILIES[estimate.model.family][0]} \n"
        f"Fitted Degrees of freedom:       {format_number(round(df, 3))} \n"
        f"Residual scale:                  {format_number(signif(math.sqrt(rv), 3))} "
    )


class LocfitSummary(Result):
    """The summary of a `locfit` fit."""

    call: str
    fam: str
    n: int
    d: int
    estr: str
    nv: int
    deg: int
    dp: NamedArray
    vnames: tuple[str, ...]

    def _report(self) -> str:
        return (
            f"Estimation type: {self.fam} \n\n"
            f"Call:\n{self.call}\n\n"
            f"Number of data points:  {self.n} \n"
            f"Independent variables:  {' '.join(self.vnames)} \n"
            f"Evaluation structure: {self.estr} \n"
            f"Number of evaluation points:  {self.nv} \n"
            f"Degree of fit:  {self.deg} \n"
            f"Fitted Degrees of Freedom:  {format_number(round(self.dp['df2'], 3))} "
        )


def summarise(call: str, estimate: LocfitEstimate, dp: NamedArray) -> LocfitSummary:
    """The summary of a fit."""
    model, (d, n) = estimate.model, estimate.sample.x.shape
    return LocfitSummary(
        call=call,
        fam=_FAMILIES[model.family][1],
        n=n,
        d=d,
        estr=_STRUCTURES[model.ev.type][1],
        nv=len(estimate.surface.table),
        deg=model.deg,
        dp=dp,
        vnames=estimate.sample.vnames,
    )
