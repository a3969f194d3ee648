"""What a fit stores at its vertices, as R lays it out."""

from typing import TYPE_CHECKING

import numpy as np

from nprpy._core.printing import matrix_text
from nprpy._core.result import Result
from nprpy._core.signature import r_call
from nprpy._core.types import Floats, Ints
from nprpy._graphics.parameters import Par
from nprpy._locfit import drawing
from nprpy._locfit.estimate import LocfitEstimate
from nprpy._locfit.structures import LocfitStructure

if TYPE_CHECKING:
    from matplotlib.axes import Axes


class LocfitEvaluation(Result):
    """A fit's vertices and what they store; see `lfeval`."""

    ev: LocfitStructure
    xev: Floats
    coef: Floats
    scale: Floats
    pc: Floats

    def _report(self) -> str:
        return matrix_text(self.xev.reshape(-1, len(self.scale)))

    @r_call("locfit::plot.lfeval")
    def _plot(
        self, add: bool = False, txt: bool = False, *, ax: "Axes | None" = None, **pars: Par
    ) -> None:
        """Draw the vertices of a fit to two predictors; with `txt`, numbered from 0."""
        drawing.draw_vertices(self.xev.reshape(-1, len(self.scale)), add, txt, ax, pars)


class LocfitCells(Result):
    """The cells of an evaluation structure."""

    #: 1 for each pseudo-vertex, and 0 for the others.
    s: Ints


def evaluation_of(estimate: LocfitEstimate) -> LocfitEvaluation:
    """R's ``fit$eva``."""
    model, surface, global_fit = estimate.model, estimate.surface, np.zeros(0)
    if (polynomial := surface.polynomial) is not None:
        factors = polynomial.basis.derivative_factors(polynomial.frame[1:])[0]
        global_fit = np.append(polynomial.frame[0], polynomial.curve * factors)
    vertices = surface.mesh.vertices.ravel()
    return LocfitEvaluation(
        ev=model.ev, xev=vertices, coef=surface.table, scale=model.scale, pc=global_fit
    )


def cells_of(estimate: LocfitEstimate) -> LocfitCells:
    """R's ``fit$cell``."""
    mesh = estimate.surface.mesh
    flags = np.ones(len(mesh.vertices), np.int64)
    flags[mesh.real()] = 0
    return LocfitCells(s=flags)
