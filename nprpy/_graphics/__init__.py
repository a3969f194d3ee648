"""R's base graphics on matplotlib.

`__all__` holds the public names. The rest is for the plot methods of results, which take
``ax=None, **pars`` and draw with these functions only::

    def _plot(self, *, ax: "Axes | None" = None, **pars: Par) -> None:
        pars = with_defaults(pars, type="l", xlab="size")   # the user's values win
        ax = plot_default(self.x, self.y, ax=ax, **pars)    # a new panel with one series
        lines(self.x, self.upper, ax=ax, **with_defaults(mark_pars(pars), lty=2))

- `plot_default` is ``plot`` for coordinates, but returns the axes. `new_panel(x, y, ax=, **pars)`
  starts an empty panel that spans the values, and `current_panel(ax)` finds the one to add to.
  Pass ``ax=ax`` to all that follows.
- `mark_pars` keeps the parameters that `lines`, `points`, `text` and `segments` take, and
  `axis_pars` those for `axis` and `title`. The call that starts the panel checks them all.
- `panel_state(ax).notes` is a dict in which ``_plot`` may leave something for ``_text``.
- The generics take back whatever a failing method drew. Decorate any other function that draws in
  several steps with ``@all_or_nothing()``.
"""

from nprpy._graphics.axes import axis, box, grid
from nprpy._graphics.bars import barplot
from nprpy._graphics.boxes import boxplot
from nprpy._graphics.colours import adjustcolor, col2rgb, gray, grey, palette, rainbow, rgb
from nprpy._graphics.device import all_or_nothing as all_or_nothing
from nprpy._graphics.device import current_panel as current_panel
from nprpy._graphics.device import panel_state as panel_state
from nprpy._graphics.files import dev_off, pdf, png, postscript, svg
from nprpy._graphics.generics import lines, plot, points, text
from nprpy._graphics.labels import strheight, strwidth
from nprpy._graphics.legends import legend
from nprpy._graphics.margins import mtext, title
from nprpy._graphics.panel import new_panel as new_panel
from nprpy._graphics.panel import plot_new
from nprpy._graphics.parameters import Par as Par
from nprpy._graphics.parameters import axis_pars as axis_pars
from nprpy._graphics.parameters import mark_pars as mark_pars
from nprpy._graphics.parameters import with_defaults as with_defaults
from nprpy._graphics.perspective import persp, trans3d
from nprpy._graphics.scatter_matrix import pairs
from nprpy._graphics.series import curve, matlines, matplot
from nprpy._graphics.series import plot_default as plot_default
from nprpy._graphics.settings import par
from nprpy._graphics.shapes import abline, arrows, polygon, rect, rug, segments
from nprpy._graphics.surfaces import contour, image

__all__ = [
    "abline",
    "adjustcolor",
    "arrows",
    "axis",
    "barplot",
    "box",
    "boxplot",
    "col2rgb",
    "contour",
    "curve",
    "dev_off",
    "gray",
    "grey",
    "grid",
    "image",
    "legend",
    "lines",
    "matlines",
    "matplot",
    "mtext",
    "pairs",
    "palette",
    "par",
    "pdf",
    "persp",
    "plot",
    "plot_new",
    "png",
    "points",
    "polygon",
    "postscript",
    "rainbow",
    "rect",
    "rgb",
    "rug",
    "segments",
    "strheight",
    "strwidth",
    "svg",
    "text",
    "title",
    "trans3d",
]
