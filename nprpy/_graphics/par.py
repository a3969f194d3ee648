"""`par`, which sets and queries the current device's parameters."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from nprpy._core import checks
from nprpy._core.signature import python_name, r_call
from nprpy._core.types import Floats
from nprpy._graphics.device import (
    Invisible,
    all_or_nothing,
    current_device,
    existing_panel,
    panel_state,
    size_in_points,
)
from nprpy._graphics.parameters import AXES, LAYOUT, LOOKS, Par, ParValue, resolve

_SETTABLE = LOOKS | AXES | LAYOUT
_MEASURED = ("usr", "pin", "cxy", "xlog", "ylog")
_MOST_PANELS = 2500


class _Previous(Invisible, dict[str, Par]):
    """The values that a call of `par` replaced."""

    def __reduce__(self) -> tuple[Any, ...]:
        return dict, (dict(self),)  # so that a pickle names no private module


@r_call("graphics::par")
@all_or_nothing()
def par(*args: str | Mapping[str, Par], no_readonly: bool = False, **pars: ParValue) -> Any:
    """Set or query graphical parameters, as R's ``par``.

    Parameters
    ----------
    *args : str or dict
        Names to query, or a dict of values to set, such as an earlier call returned.
    no_readonly : bool
        With no other argument, whether to leave out what is only measured: ``usr``, ``pin``,
        ``cxy``, ``xlog`` and ``ylog``.
    **pars
        Values to set. They hold until the device is closed, or a notebook's cell ends.

    Returns
    -------
    object
        The value of one name that is queried. Otherwise a dict of the values before the call.

    Examples
    --------
    >>> from nprpy import par, plot
    >>> old = par(mfrow=(1, 2))
    >>> plot([1, 3, 2]); plot([2, 1, 3])
    >>> par("usr").round(2).tolist()
    [0.92, 3.08, 0.92, 3.08]
    >>> _ = par(old)
    """
    queried = [python_name(arg) for arg in args if isinstance(arg, str)]
    changes: dict[str, Par] = {}
    for arg in (*args, pars):
        if isinstance(arg, Mapping):
            changes |= {python_name(name): value for name, value in arg.items()}
        elif not isinstance(arg, str):
            raise TypeError(f"par() takes names, a dict or keywords, not {arg!r}")
    if not pars and "cex" in changes:  # a saved state also holds what was only measured
        changes = {name: value for name, value in changes.items() if name not in _MEASURED}
    if not args and not pars:
        measured = not checks.flag(no_readonly, "no_readonly") and existing_panel() is not None
        queried = [name for name in _SETTABLE if name != "mfcol"] + [*_MEASURED] * measured
    resolve({}, dict.fromkeys(set(queried) - set(_MEASURED)) | changes, _SETTABLE)
    before = {name: _value(name) for name in (*queried, *changes)}
    _apply({name: value for name, value in changes.items() if value is not None})
    if changes:
        return _Previous(before)
    return before[queried[0]] if len(queried) == 1 else before


def _apply(changes: dict[str, Par]) -> None:
    device = current_device()
    settings, panels_used = dict(device.settings), device.panels_used
    for name in [name for name in changes if name in ("mfrow", "mfcol")]:
        rows, columns = map(int, checks.numeric_vector(changes[name], name))
        if rows * columns > _MOST_PANELS:
            raise ValueError(f"{name!r} asks for more than {_MOST_PANELS} panels")
        settings.pop("mfrow" if name == "mfcol" else "mfcol", None)
        settings["cex"] = 0.66 if max(rows, columns) > 2 else 0.83 if rows == columns == 2 else 1
        panels_used = None
    if "cex" in changes:
        changes["cex"] = checks.number(changes["cex"], "cex", above=0)
    if "fg" in changes:
        settings["col"] = changes["fg"]
    device.settings, device.panels_used = settings | changes, panels_used


def _value(name: str) -> Any:
    settings = current_device().settings
    if name in ("mfrow", "mfcol"):
        return np.array(settings.get("mfrow", settings.get("mfcol", (1, 1)))).astype(np.int64)
    if name not in _MEASURED:
        value = settings.get(name, "white" if name == "bg" else _SETTABLE[name][0])
        return np.array(value, dtype=np.float64) if name in ("mar", "oma", "mgp", "lab") else value
    if (ax := existing_panel()) is None:
        raise ValueError(f"par({name!r}) needs a plot")
    if name in ("xlog", "ylog"):
        return (ax.get_xscale() if name == "xlog" else ax.get_yscale()) == "log"
    ax.apply_aspect()
    usr: Floats = ax.transScale.transform(ax.viewLim.get_points()).T.ravel()
    inches = size_in_points(ax) / 72
    character = np.array([0.75, 1]) * panel_state(ax).line_height / 72
    return {"usr": usr, "pin": inches, "cxy": character / inches * (usr[1::2] - usr[::2])}[name]
