"""The number of a histogram's bins, by cross-validation."""

import math
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from nprpy._core import checks
from nprpy._core.kernel import kernel
from nprpy._core.limits import require_time
from nprpy._core.printing import format_number
from nprpy._core.result import Result
from nprpy._core.signature import r_call
from nprpy._core.threads import map_blocks
from nprpy._core.types import Data, Floats, Ints
from nprpy._graphics.estimates import Par, plot_scores
from nprpy._graphics.parameters import with_defaults
from nprpy._numerics.binning.sample import bulk, scan
from nprpy._numerics.search import count_below_from
from nprpy._numerics.sums.settings import extent

if TYPE_CHECKING:
    from matplotlib.axes import Axes


_MOST_BINS = 10**7
# As in `hist`, a value within this share of a bin above an edge counts as on the edge.
_FUZZ = 1e-7


class HistogramScores(Result):
    """The estimated risk of a histogram for each number of bins."""

    nbins: Ints
    values: Floats
    #: The number of bins with the lowest score, and their edges.
    best: int
    breaks: Floats

    @r_call()
    def _plot(self, *, ax: "Axes | None" = None, **pars: Par) -> None:
        """Draw the score against the number of bins. The arguments are those of `plot`."""
        defaults = {"xlab": "Number of bins", "ylab": "CV score"}
        plot_scores(self.nbins, self.values, self.best, ax, with_defaults(pars, **defaults))

    def _as_frame(self) -> pd.DataFrame:
        return pd.DataFrame({"nbins": self.nbins, "values": self.values})

    def _report(self) -> str:
        width = format_number(float(np.diff(self.breaks).min()), 4)
        return (
            f"Histogram cross-validation, {self.nbins.min()} to {self.nbins.max()} bins\n"
            f"Best: {self.best} of width {width}, with score {format_number(self.values.min(), 4)}"
        )


@r_call()
def hist_cv(x: Data, nbins: Data | None = None) -> HistogramScores:
    """The cross-validation score of histograms with equal bins over the range of the data.

    Parameters
    ----------
    x : array_like
    nbins : array_like of int, optional
        The numbers of bins to try. By default from 1 to 10√n, but at most half the number of
        distinct values, since ties reward ever narrower bins.

    Returns
    -------
    HistogramScores
        With ``nbins``, their scores ``values``, the ``best`` number and its ``breaks`` for `hist`.

    Notes
    -----
    The score is (2 − (n + 1) Σ p̂ⱼ²)/(h(n − 1)), where p̂ⱼ is the share of the data in bin j. Bins
    are closed on the right, as in `hist`. Where far outliers would leave the default bins too
    wide, the scores are those of the other values, and ``breaks`` has a further bin on each side
    that has outliers.

    References
    ----------
    Wasserman, L. (2006). *All of Nonparametric Statistics*, chapter 6. Springer.

    Examples
    --------
    >>> from nprpy import data, hist_cv
    >>> hist_cv(data("faithful").eruptions).best
    24
    """
    ordered = np.sort(checks.numeric_vector(x, "x"))
    n = len(ordered)
    if n < 2 or ordered[0] == ordered[-1]:
        raise ValueError("'x' must have at least 2 distinct values")
    span = extent(ordered[[0, -1], None])
    if nbins is None:
        distinct = 1 + int(np.count_nonzero(ordered[1:] != ordered[:-1]))
        counts = np.arange(1, min(distinct // 2, math.ceil(10 * math.sqrt(n))) + 1)
    else:
        counts = _bin_numbers(nbins)
    edges = int(counts.sum())
    require_time(1000.0 * edges, f"histograms with {edges:,} bins in all", "use fewer 'nbins'")
    shares, cells = (ordered - ordered[0]) / span, 1 << min(2 * n, edges).bit_length()
    below = shares.searchsorted(np.arange(cells) / cells)
    squares = np.empty(len(counts))
    map_blocks(
        lambda start, stop: _squared_counts(shares, below, counts[start:stop], squares[start:stop]),
        len(counts),
        cost_each=5.0 * counts.max(),
    )
    values = (2 - (n + 1) * squares / n**2) * counts / (n - 1) / span
    best = int(counts[values.argmin()])
    if nbins is None and 2 * best > counts[-1] and (inner := bulk(scan(ordered))).n < n:
        scores = hist_cv(inner.x)
        return scores._replace(breaks=np.union1d(scores.breaks, ordered[[0, -1]]))
    breaks = np.linspace(ordered[0], ordered[-1], best + 1)
    return HistogramScores(nbins=counts, values=values, best=best, breaks=breaks)


def _bin_numbers(nbins: Data) -> Ints:
    counts = checks.numeric_vector(nbins, "nbins")
    if not len(counts):
        raise ValueError("'nbins' is empty")
    for suspect in (counts.min(), counts.max(), counts[(counts % 1).argmax()]):
        checks.integer(suspect, "nbins", at_least=1, at_most=_MOST_BINS)
    return counts.astype(np.int64)


@kernel
def _squared_counts(shares: Floats, below: Ints, nbins: Ints, out: Floats) -> None:
    """Σ count² over equal bins of [0, 1] that are closed on the right, for each of `nbins`.

    `shares` are the sorted data on that scale, and ``below[j]`` of them are less than j/len(below).
    That table starts each search close to its answer.
    """
    for k in range(len(nbins)):
        width, previous, total = 1 / nbins[k], 0, 0.0
        for j in range(1, nbins[k]):
            edge = (j + _FUZZ) * width
            start = below[np.uint64(edge * len(below))]
            count = count_below_from(shares, start, 0.0, edge, np.bool_(False))
            total += float(count - previous) ** 2
            previous = count
        out[k] = total + float(len(shares) - previous) ** 2
