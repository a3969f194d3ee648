"""The nested subtrees of cost-complexity pruning."""

from typing import TYPE_CHECKING

import numpy as np

from nprpy._core import checks
from nprpy._core.result import Result
from nprpy._core.signature import r_call
from nprpy._core.types import Floats, Ints
from nprpy._graphics.axes import axis
from nprpy._graphics.margins import title
from nprpy._graphics.parameters import Par, axis_pars, with_defaults
from nprpy._graphics.series import plot_default
from nprpy._tree.report import rounded_text

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_TITLE_LINE = 2.7


class TreeSequence(Result):
    """Subtrees by number of leaves, each with its cost and the complexity at which it is best."""

    size: Ints
    dev: Floats
    k: Floats
    method: str

    def _report(self) -> str:
        return super()._report() + '\nattr(,"class")\n[1] "prune"         "tree.sequence"'

    @r_call("tree::plot.tree.sequence")
    def _plot(
        self, *, type: str = "l", order: str = "increasing", ax: "Axes | None" = None, **pars: Par
    ) -> None:
        """Draw `dev` against `size` in steps, with `k` along the top.

        Parameters
        ----------
        type : str
            How the corners of the steps are drawn and joined.
        order : {"increasing", "decreasing"}
            The direction of `size`.
        ax : matplotlib axes, optional
        **pars
            Graphical parameters.
        """
        ends = [self.size.min(), self.size.max()]
        if checks.option(order, "order", ("increasing", "decreasing")) == "decreasing":
            ends.reverse()
        main = pars.pop("main", None)
        pars = with_defaults(pars, xlab="size", ylab=self.method, xlim=ends)
        x, y = np.repeat(self.size, 2)[:-1], np.repeat(self.dev, 2)[1:]
        ax = plot_default(x, y, type, ax=ax, **pars)
        axis(3, at=self.size, labels=rounded_text(self.k, 2), ax=ax, **axis_pars(pars))
        if main is not None:  # above the labels of k
            title(main, line=_TITLE_LINE, ax=ax, **axis_pars(pars))
