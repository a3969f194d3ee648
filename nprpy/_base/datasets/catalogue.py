"""The bundled data sets, which export.R writes from R."""

import functools
import json
from pathlib import Path
from typing import Any, Literal, overload

import numpy as np
import pandas as pd

from nprpy._base.factors import from_codes
from nprpy._base.reading.r_files import saved_objects
from nprpy._core.messages import suggestion
from nprpy._core.signature import python_name, r_call
from nprpy._core.types import Column, Floats

_FOLDER = Path(__file__).parent / "sets"
#: In the order that settles a clash of names.
_PACKAGES = ("datasets", "MASS", "locfit")
_SAME_DATA = {("lattice", "ethanol"): "locfit"}


@functools.cache
def _catalogue() -> dict[str, list[str]]:
    """The packages that have each set."""
    found: dict[str, list[str]] = {}
    for package in _PACKAGES:
        for file in _FOLDER.glob(f"{package}.*.json"):
            found.setdefault(file.stem.removeprefix(f"{package}."), []).append(package)
    return dict(sorted(found.items()))


def _column(stored: dict[str, Any]) -> Column:
    values = np.array(stored["values"], dtype=np.float64)
    if "levels" in stored:
        return from_codes(values.astype(np.int64) - 1, stored["levels"])
    is_whole = stored["type"] == "integer" and not np.isnan(values).any()
    return values.astype(np.int64) if is_whole else values


@functools.cache
def _load(package: str, name: str) -> Any:
    stored = json.loads((_FOLDER / f"{package}.{name}.json").read_bytes())
    columns = {key: _column(column) for key, column in stored.items()}
    return columns[""] if "" in columns else pd.DataFrame(columns)


def _local_file(name: str) -> Path | None:
    files = [f for f in Path("data").glob("*") if f.suffix.lower() in (".rda", ".rdata")]
    alike = [file for file in sorted(files) if python_name(file.stem) == python_name(name)]
    return min(alike, key=lambda file: file.stem != name, default=None)


def _from_file(file: Path) -> Any:
    objects = saved_objects(file)
    if file.stem in objects:
        return objects[file.stem]()
    values = {name: read() for name, read in objects.items()}
    return values.popitem()[1] if len(values) == 1 else values


@overload
def data(name: None = ..., *, package: str | None = ...) -> list[str]: ...
@overload
def data(name: Literal["galaxies"], *, package: str | None = ...) -> Floats: ...
@overload
def data(name: str, *, package: str | None = ...) -> Any: ...
@r_call(
    "utils::data",
    lacks={"list": (), "lib_loc": None, "verbose": False, "envir": ..., "overwrite": True},
)
def data(name: str | None = None, *, package: str | None = None) -> Any:
    """A fresh copy of a bundled data set, or of one in the folder ``data``, for R's ``data``.

    Parameters
    ----------
    name : str, optional
        A bundled set, such as ``iris`` or ``mcycle``. Without it, their names are listed. Any
        other is read from ``data/NAME.rda`` or ``.RData`` under the working folder.
    package : str, optional
        The R package whose version is meant. ``"locfit"`` has a `geyser` and an `iris` of its own.

    Returns
    -------
    DataFrame or ndarray
        With R's column names and a 0-based index. A file gives its object of that name, or else
        its only object, or else a dict of them all.

    Notes
    -----
    The manual's page on base R credits the source of each set.

    Examples
    --------
    >>> from nprpy import data
    >>> data("mcycle").shape
    (133, 2)
    """
    if not isinstance(package, str | None):
        raise TypeError(f"'package' must be the name of one package, but is {package!r}")
    known = [key for key, homes in _catalogue().items() if package is None or package in homes]
    if name is None:
        return known
    if not isinstance(name, str):
        raise TypeError(
            f"'name' must be text, as in iris = data(\"iris\"), not {type(name).__name__}"
        )
    matches = [key for key in _catalogue() if python_name(key) == python_name(name)]
    homes = _catalogue()[matches[0]] if matches else []
    home = _SAME_DATA.get((package, name), package) if package else next(iter(homes), "")
    if home not in homes and (file := _local_file(name)):
        return _from_file(file)
    if not matches:
        hint = suggestion(name, _catalogue()) or f" There are: {', '.join(_catalogue())}."
        raise ValueError(
            f"'name' is {name!r}, which is not a bundled data set, and there is no "
            f"data/{name}.rda.{hint}"
        )
    if home not in homes:
        raise ValueError(f"'package' is {package!r}, but {name} is from {' and '.join(homes)}")
    return _load(home, matches[0]).copy()
