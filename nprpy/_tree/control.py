"""The settings that stop a tree's growth."""

import math

from nprpy._core import checks
from nprpy._core.result import Result
from nprpy._core.signature import r_call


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
