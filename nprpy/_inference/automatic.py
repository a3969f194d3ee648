"""A smoothing spline that chooses its axis, knots, weights and penalty.

It is the curve of `fit_curve`, and the pilot from which `confidence_band` estimates the bias of any
other curve.
"""

import functools
import math
from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np
import scipy

from nprpy._core.messages import warn
from nprpy._core.result import Record
from nprpy._core.types import Floats
from nprpy._inference.band import tube_value
from nprpy._inference.spectrum import Filter, Profile, Spectrum, spline_knots
from nprpy._numerics.sorting import sort_with_order
from nprpy._spline.design import BandedDesign, BSplines
from nprpy._spline.penalised import SplineSpace

FEWEST_DISTINCT = 4
MOST_KNOTS = 2000
_VARIANCE_KNOTS, _WIDEST_STEP = (40, 400), 0.04
# A design whose range is more than so many interquartile ranges may suit a compressed axis.
_LONG_TAILED = 5
# The share of the range of x below which a stretched end is linear again.
_STEEP_END = 0.01
# Relative to the range of y: the errors of rounding, and residuals that call for no more knots.
_LEAST_ERROR, _CLOSE_ENOUGH = 1e-12, 1e-6
# Of the largest variance. It bounds the weights where y has no noise.
_LEAST_SHARE = 1e-6
# A ratio of weights beyond which an even penalty may not serve.
_UNEVEN = 1e4
_SCORING_STEPS, _LONGEST_STEP = 30, 1.5
# See `AutomaticSpline.unbiased`. These were set by simulation.
_SLACK, _LEPSKI_LEVEL, _LADDER, _MOST_DF_SHARE = 1.5, 0.97, 4.0 ** np.arange(6), 0.25


class CurveAxis(Record):
    """The map of x onto [0, 1]: linear, or in proportion to asinh((x − `centre`)/`width`)."""

    centre: float
    width: float
    compressed: bool
    #: The range of the data.
    low: float
    high: float

    def _raw(self, x: Floats) -> Floats:
        ratios = (x - self.centre) / self.width
        return np.arcsinh(ratios) if self.compressed else ratios

    def _ends(self) -> Floats:
        return self._raw(np.array([self.low, self.high]))

    def forward(self, x: Floats) -> Floats:
        start, stop = self._ends()
        return np.asarray((self._raw(x) - start) / (stop - start))

    def backward(self, t: Floats) -> Floats:
        start, stop = self._ends()
        raw = start + t * (stop - start)
        x = self.centre + self.width * (np.sinh(raw) if self.compressed else raw)
        return np.asarray(x.clip(self.low, self.high))

    def design(self, basis: BSplines, x: Floats, deriv: int = 0) -> BandedDesign:
        """The basis at x, or its first or second derivative in x."""
        t = self.forward(x)
        if deriv == 0:
            return basis.natural_at(t)
        offsets = (x - self.centre)[:, None] * self.compressed
        reach = np.hypot(self.width, offsets)
        rate = 1 / (reach * np.ptp(self._ends()))
        first, slopes = basis.natural_at(t, 1)
        if deriv == 1:
            return BandedDesign(first, slopes * rate)
        bends = basis.natural_at(t, 2).values
        return BandedDesign(first, (bends * rate - slopes * (offsets / reach) / reach) * rate)


@dataclass(frozen=True)
class AutomaticSpline:
    """A spline for the response (y − `level`)/`unit`, with the likelihood of its penalties."""

    axis: CurveAxis
    spectrum: Spectrum
    profile: Profile
    response: Floats
    level: float = 0.0
    unit: float = 1.0
    #: The degrees of freedom of the variance at a point; infinite if it is known.
    variance_df: float = math.inf

    @property
    def knots(self) -> Floats:
        return self.spectrum.space.basis.knots[3:-3]

    @property
    def scale(self) -> float:
        """The variance of the response at a weight of 1."""
        return float(self.profile.scales[self.profile.best])

    @property
    def df(self) -> float:
        """The degrees of freedom of `best`."""
        return self.spectrum.df(self.best().gains)

    def best(self, rounds: int = 1) -> Filter:
        """The estimate with the most likely penalty."""
        return self.spectrum.filter(self.profile.penalties[self.profile.best], rounds)

    @functools.cached_property
    def unbiased(self) -> Filter:
        """An estimate whose bias is small beside its standard error.

        It is twiced, from the least penalty that is about as likely as the best. That suits the
        curve on average, so the penalty falls further while some rougher estimate differs anywhere
        by more than chance (Lepski's method), as it does at a lone narrow peak.
        """
        penalty = self.profile.penalties[self.profile.roughest(_SLACK)]
        ladder = [self.spectrum.filter(penalty / step, rounds=2) for step in _LADDER]
        most = max(self.spectrum.df(ladder[0].gains), _MOST_DF_SHARE * len(self.response))
        ladder = [rung for rung in ladder if self.spectrum.df(rung.gains) <= most]
        j = self._first_agreeing(np.array([rung.gains for rung in ladder]))
        if 0 < j < len(ladder) - 1:
            j += 1  # a bias too small to detect may still matter
        # The curve is no rougher for being smoothed less.
        return ladder[j]._replace(squared_biases=ladder[j].squared_biases / _LADDER[j])

    def _first_agreeing(self, ladder: Floats) -> int:
        """The first row of gains whose estimate at the knots is within chance of the rest."""
        spectrum = self.spectrum
        rows = spectrum.at(spectrum.space.basis.at(self.knots.copy()))
        estimates = (ladder * spectrum.coordinates(self.response)) @ rows.T
        limits = np.empty_like(estimates)
        for limit, gains in zip(limits, ladder, strict=True):
            # The local scatter keeps a lone outlier from passing for a peak.
            squares = spectrum.weights * (self.response - self.fitted(gains)) ** 2
            scatter = np.maximum(rows @ (gains * spectrum.coordinates(squares)), self.scale)
            limit[:] = scatter * tube_value(spectrum.df(gains), _LEPSKI_LEVEL, math.inf) ** 2
        for j in range(len(ladder) - 1):
            variances = ((ladder[j + 1 :] - ladder[j]) ** 2 * spectrum.information) @ rows.T**2
            if ((estimates[j + 1 :] - estimates[j]) ** 2 <= variances * limits[j + 1 :]).all():
                return j
        return len(ladder) - 1

    def design(self, x: Floats, deriv: int = 0) -> BandedDesign:
        return self.axis.design(self.spectrum.space.basis, x, deriv)

    def coefficients(self, gains: Floats) -> Floats:
        """The B-spline coefficients of an estimate, in the units of y."""
        return self.level + self.unit * self.spectrum.coefficients(self.response, gains)

    def fitted(self, gains: Floats) -> Floats:
        """An estimate of the response at the observations."""
        return self.spectrum.space.design.times(self.spectrum.coefficients(self.response, gains))

    def leverages(self, gains: Floats) -> Floats:
        return self.spectrum.weights * self.spectrum.forms(self.spectrum.space.design, gains)

    def deviations(self) -> Floats:
        """The standard deviation of each y."""
        return self.unit * np.sqrt(self.scale / self.spectrum.weights)

    def grid(self, count: float) -> Floats:
        """Points over the range of x that are dense where the knots are."""
        places = np.linspace(0, len(self.knots) - 1, math.ceil(count))
        return self.axis.backward(np.interp(places, np.arange(len(self.knots)), self.knots))


class _Fitter:
    """Fits to one design. The number of knots only grows, as the responses call for it."""

    def __init__(self, x: Floats) -> None:
        self.x = x
        ordered, self.order = sort_with_order(x)
        self.starts = np.flatnonzero(np.append(True, ordered[1:] > ordered[:-1]))
        self.distinct = ordered[self.starts]
        self.axes, self.toll = _candidate_axes(self.distinct)
        self.count = int(min(3 * math.sqrt(len(x)) + 10, 250))
        self._spaces: dict[CurveAxis, SplineSpace] = {}

    def fit(self, y: Floats, weights: Floats, least: float, most: float) -> AutomaticSpline:
        """The best spline on the best axis, with σ² from `least` to `most`."""
        # A variance that has to be estimated needs some residuals.
        most_df = len(y) - max(len(y) / 4, 1.9) if least < 1 else math.inf
        while True:
            splines = [
                AutomaticSpline(axis, spectrum, spectrum.profile(y, least, most, most_df), y)
                for axis in self.axes
                for spectrum in _candidate_spectra(self._space(axis), weights)
            ]
            spline = splines[0] if len(splines) == 1 else min(splines, key=self._score)
            if self.count >= min(len(self.distinct), MOST_KNOTS) or not self._lacks_knots(spline):
                return spline
            if self.toll > 0:  # unlikely axes would take too long
                self.keep_axis(spline)
            self.count, self._spaces = min(2 * self.count, MOST_KNOTS), {}

    def keep_axis(self, spline: AutomaticSpline) -> None:
        self.axes, self._spaces = [spline.axis], {spline.axis: spline.spectrum.space}

    def finished(self, spline: AutomaticSpline) -> AutomaticSpline:
        if MOST_KNOTS == self.count < len(self.distinct) and self._lacks_knots(spline):
            warn(
                f"the data vary on a finer scale than {MOST_KNOTS:,} knots can follow, or their "
                "errors are correlated; to see that detail, fit a part of the range of 'x'"
            )
        return spline

    def _score(self, spline: AutomaticSpline) -> float:
        """Akaike's criterion, with the toll of a compressed axis."""
        residuals = spline.response - spline.fitted(spline.best().gains)
        squares = spline.spectrum.weights * residuals**2
        misfit = squares.sum() / spline.scale + len(squares) * math.log(spline.scale)
        # With heavy tails, a stretched end may fit nothing but an outlier.
        toll = self.toll * _spread(squares) ** 2 if self.toll > 0 else self.toll
        return float(misfit + 2 * spline.df + toll * spline.axis.compressed)

    def _space(self, axis: CurveAxis) -> SplineSpace:
        if axis not in self._spaces:
            knots = spline_knots(np.unique(axis.forward(self.distinct).clip(0, 1)), self.count)
            self._spaces[axis] = SplineSpace(axis.forward(self.x).clip(0, 1), knots, 1 / 3)
        return self._spaces[axis]

    def _lacks_knots(self, spline: AutomaticSpline) -> bool:
        """Whether the fit strains its knots, or leaves residuals that follow their neighbours."""
        residuals = spline.response - spline.fitted(spline.best().gains)
        if np.abs(residuals).max() < _CLOSE_ENOUGH:
            return False
        if spline.df > self.count / 2:
            return True
        residuals *= np.sqrt(spline.spectrum.weights)
        totals = np.add.reduceat(residuals[self.order], self.starts)
        products = totals[1:] * totals[:-1]
        return bool(products.sum() > 3 * math.sqrt(np.square(products).sum()))

    def rank_spectrum(self, curve: AutomaticSpline) -> Spectrum:
        """Splines on an axis halfway to the ranks, so that a far x has no variance to itself."""
        n = len(self.x)
        counts = np.diff(self.starts, append=n)
        levels = self.starts + counts / 2
        levels[1:] += n * np.diff(curve.axis.forward(self.distinct)).clip(max=_WIDEST_STEP).cumsum()
        levels = (levels - levels[0]) / (levels[-1] - levels[0])
        ranks = np.empty(n)
        ranks[self.order] = levels.repeat(counts)
        count = int(np.clip(curve.df, *_VARIANCE_KNOTS))  # a variance often follows the curve
        space = SplineSpace(ranks, spline_knots(levels, count), 1 / 3)
        return Spectrum(space, np.ones(n))


def with_estimated_errors(x: Floats, y: Floats, prior: Floats | None) -> AutomaticSpline:
    """The spline for variances σ²(x)/`prior`, fitted in turn with the smooth function σ²."""
    fitter, (response, level, unit) = _Fitter(x), _standardised(y)
    prior = np.ones(len(y)) if prior is None else _bounded(prior)
    prior /= prior.mean()
    rounding = _rounding_variance(response)
    spline = fitter.fit(response, prior, _LEAST_ERROR**2, math.inf)
    ranks, weights, cost, share = fitter.rank_spectrum(spline), prior, 1.0, 1.0
    # The residuals of a fit that nearly interpolates are mostly bias.
    for _ in range(2 if spline.df < len(y) / 2 else 0):
        twice = spline.best(rounds=2)
        shares = 1 - spline.leverages(2 * twice.gains - twice.variances)
        squares = (response - spline.fitted(twice.gains)) ** 2 / shares.clip(1e-6) + rounding
        variances, cost = _smooth_variances(
            ranks, prior * squares + _LEAST_ERROR**2, prior / weights
        )
        bounded = np.maximum(variances, _LEAST_SHARE * variances.max())
        weights, share = prior / bounded, float(np.mean(variances / bounded))
        spline = fitter.fit(response, weights, _LEAST_ERROR**2, math.inf)
        fitter.keep_axis(spline)
    spare = len(y) - spline.df
    df = min(spare, max(spare / cost, 5))
    # Variances that were raised must not lower the scale of the others.
    scales = spline.profile.scales / share + rounding * weights.mean()
    profile = spline.profile._replace(scales=scales)
    spline = replace(spline, profile=profile, level=level, unit=unit, variance_df=df)
    return fitter.finished(spline)


def with_known_errors(x: Floats, y: Floats, se: Floats, *, exact: bool) -> AutomaticSpline:
    """The spline for errors `se`. Unless `exact`, they grow to match any greater scatter."""
    fitter, (response, level, unit) = _Fitter(x), _standardised(y, float(se.min()))
    weights = _bounded((se / unit).clip(_LEAST_ERROR, 1 / _LEAST_ERROR) ** -2)
    spline = fitter.fit(response, weights, 1.0, 1.0 if exact else math.inf)
    spare = len(y) - spline.df
    df = max(spare, 5) if spline.scale > 1 else math.inf
    return fitter.finished(replace(spline, level=level, unit=unit, variance_df=df))


def for_two_values(x: Floats, y: Floats) -> AutomaticSpline:
    """The spline for the log odds that y is 1: the last step of Fisher scoring.

    Firth's adjustment by the leverages keeps it finite where the 0s and 1s do not overlap.
    """
    fitter = _Fitter(x)
    odds, leverages = np.full(len(y), scipy.special.logit(y.mean())), np.zeros(len(y))
    for step in range(_SCORING_STEPS):
        p = scipy.special.expit(odds)
        weights = (p * (1 - p)).clip(1e-10)
        spline = fitter.fit(odds + (y - p + leverages * (0.5 - p)) / weights, weights, 1.0, 1.0)
        if step == 2:
            fitter.keep_axis(spline)
        gains = spline.best().gains
        change, leverages = spline.fitted(gains) - odds, spline.leverages(gains)
        # The squared change is in units of the variance of one parameter.
        if np.einsum("i,i,i", weights, change, change) < 0.01:
            break
        # A whole step overshoots at a rare event, and the penalty can swing between two values.
        odds += (change if step < 5 else change / 2).clip(-_LONGEST_STEP, _LONGEST_STEP)
    return fitter.finished(spline)


def _standardised(y: Floats, least_unit: float = 0.0) -> tuple[Floats, float, float]:
    """y on a scale where its squares neither overflow nor underflow, its level and its unit."""
    level, unit = float(np.median(y)), max(float(np.ptp(y)), least_unit) or 1.0
    return (y - level) / unit, level, unit


def _rounding_variance(y: Floats) -> float:
    """That of rounding to the step between tied values, such as counts; 0 if most values differ.

    It is added to each variance, since a run of zeros shows only that the error is small.
    """
    steps = np.diff(np.unique(y))
    return float(steps.min()) ** 2 / 12 if 0 < len(steps) < len(y) / 2 else 0.0


def _bounded(weights: Floats) -> Floats:
    """Weights that the penalties can balance. The fit passes through the heaviest all the same."""
    return np.minimum(weights, np.quantile(weights, 0.9, method="lower") / _LEAST_SHARE)


def _smooth_variances(ranks: Spectrum, squares: Floats, start: Floats) -> tuple[Floats, float]:
    """A smooth function, averaging 1, in proportion to the means of `squares`.

    With it comes the number of observations that one degree of freedom of a local variance costs.
    """
    variances = start
    # An offset tames the logs of small squares. It starts small so that the function can fall far.
    for offset in (0.001, 0.02, 0.1):
        logs = np.log(squares + offset * np.mean(squares / variances) * variances)
        logs -= logs.mean()
        profile = ranks.profile(logs, _LEAST_ERROR, math.inf, 2 + len(logs) / 10)
        gains = ranks.filter(profile.penalties[profile.best]).gains
        smooth = ranks.space.design.times(ranks.coefficients(logs, gains))
        # James and Stein's shrinkage towards a constant, which the penalty does not favour.
        chance = (ranks.df(gains) - 1) * profile.scales[profile.best]
        kept = 1 - chance / max(np.square(smooth).sum(), chance)
        variances = np.exp(kept * smooth)
    variances = np.minimum(variances, squares.max() / np.mean(squares / variances))
    cost = _spread(squares / variances) * (1 + kept * (ranks.df(gains) - 1))
    return variances / variances.mean(), cost


def _spread(squares: Floats) -> float:
    """How much less certain heavy tails make the mean of squared errors; 1 for normal errors."""
    return max(float((squares / (squares.mean() or 1.0)).var()) / 2, 1)


def _candidate_axes(distinct: Floats) -> tuple[list[CurveAxis], float]:
    """x itself and some compressed axes, with what those must gain to be chosen.

    They compress a long tail, where the fit then swings less, so they win a tie. Without one they
    stretch either end, for a curve that is steep there, as a logarithm is.
    """
    places = np.array([0, 0.1, 0.25, 0.5, 0.75, 0.9, 1]) * (len(distinct) - 1)
    low, *inner, high = np.interp(places, np.arange(len(distinct)), distinct).tolist()
    if not math.isfinite(high - low):
        raise ValueError("the range of 'x' overflows; rescale it")
    median, spread = inner[2], inner[3] - inner[1]
    shapes = [(low, high - low, False)]
    if high - low > _LONG_TAILED * spread:
        end, near = (low, inner[0]) if median - low < high - median else (high, inner[4])
        shapes += [(median, spread, True)]
        shapes += [(end, abs(point - end), True) for point in (near, median)]
        toll = -2.0
    else:
        shapes += [(end, _STEEP_END * (high - low), True) for end in (low, high)]
        toll = 2 + 100 / len(distinct)  # a few points fit some axis by chance
    axes = [
        CurveAxis(centre=centre, width=width, compressed=compressed, low=low, high=high)
        for centre, width, compressed in shapes
    ]
    return axes, toll


def _candidate_spectra(space: SplineSpace, weights: Floats) -> Iterator[Spectrum]:
    """An even penalty and, if the errors span decades, one that gives way where they are large.

    The second suits a curve whose size and errors grow together, as a power law's often do.
    """
    yield Spectrum(space, weights)
    if weights.max() > _UNEVEN * weights.min():
        shares = space.design.sparse(space.size).T
        totals: Floats = shares.sum(axis=1)
        seen = np.flatnonzero(totals > 0)
        logs = (shares @ np.log(weights / weights.mean()))[seen] / totals[seen]
        if np.ptp(logs) > math.log(_UNEVEN):
            at_knots = np.interp(np.arange(1, space.size - 1), seen, logs)
            yield Spectrum(space, weights, np.exp(at_knots))
