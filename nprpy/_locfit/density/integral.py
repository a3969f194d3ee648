"""The integral of a density estimate on a line, and of its square, from its vertices."""

import math

from nprpy._core.types import Floats
from nprpy._locfit.density.integral_kernels import integrate_chain
from nprpy._locfit.density.rules import legendre_rule
from nprpy._locfit.kernels.layout import DENSITY, LOG
from nprpy._locfit.mesh import LocfitMesh
from nprpy._locfit.model import LocfitModel
from nprpy._locfit.surface import column_of


def check_integrable(model: LocfitModel, name: str) -> None:
    """Raise unless the model is a density on a line."""
    if model.family != DENSITY or model.deriv:
        raise ValueError(f"{name} applies to densities only: no other 'family', and no 'deriv'")
    if len(model.scale) > 1:
        raise NotImplementedError(f"{name} is implemented for one variable only")


def integral(mesh: LocfitMesh, table: Floats, model: LocfitModel, squared: bool = False) -> float:
    """∫f or ∫f², for an f that is two quadratics on the link scale between each pair of vertices.

    A tail continues in a straight line as far as ``xlim``, and is left out if it would rise.
    """
    x, order = mesh.chain
    low, high = (-math.inf, math.inf) if model.xlim is None else model.xlim[:, 0].tolist()
    shape = model.link == LOG, model.deg > 0, squared
    total = integrate_chain(x, order, table, low, high, *shape, legendre_rule())
    if total is None:
        raise ValueError("'ev' must have two or more distinct vertices to integrate the density")
    return total


def renormalise(mesh: LocfitMesh, table: Floats, model: LocfitModel) -> None:
    """Change the vertices' table so that the density integrates to 1."""
    check_integrable(model, "'renorm'")
    total = integral(mesh, table, model)
    if not 0 < total < math.inf:
        raise ValueError(
            f"'renorm' cannot rescale an estimate whose integral is {total:g}; widen the bandwidth"
        )
    if model.link == LOG:
        table[:, 0] -= math.log(total)
    else:
        table[:, : column_of("infl", 1)] /= total
        table[:, column_of("infl", 1) : column_of("like", 1)] /= math.sqrt(total)
