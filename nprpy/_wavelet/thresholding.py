"""`threshold`, whose rules differ a little among the three kinds of transform."""

import itertools
import math
import time
from collections.abc import Callable, Sequence
from typing import Any, Literal, NamedTuple, TypeVar, overload

import numpy as np

from nprpy._base.moments import var
from nprpy._core import checks
from nprpy._core.messages import warn
from nprpy._core.printing import label
from nprpy._core.signature import r_call
from nprpy._core.threads import map_blocks
from nprpy._core.types import Data, Floats
from nprpy._numerics.selection import order_statistics, quantiles
from nprpy._wavelet.kernels import shrink, shrink_each, standardise
from nprpy._wavelet.layout import DETAIL
from nprpy._wavelet.policies import (
    Deviance,
    Prior,
    cross_validated,
    false_discovery,
    madmad,
    noise_level,
    posterior_medians,
    sure,
    unequal_sure,
    universal,
)
from nprpy._wavelet.result import IntervalWd, Irregwd, Transform, Wd, Wst, require_transform

# A detail with a smaller variance factor lies within one straight piece of the interpolant.
_LEAST_VARIANCE = 1e-5
_PLAIN = ("universal", "LSuniversal", "manual")


class Chosen:
    """Some levels of a transform, and where they lie in D."""

    def __init__(
        self, transform: Transform, levels: Data | None, boundary: bool, check_order: bool
    ) -> None:
        self.transform = transform
        self.levels = _read_levels(transform, levels, check_order)
        self.boundary = boundary
        #: One span that covers them all, if there is one.
        self.joined = None
        self._spans: list[slice] | None = None
        if levels is None and (boundary or transform._is_periodic):
            self.joined = slice(0, transform._span(DETAIL, self.levels[0], True).stop)
        elif all(a.start == b.stop for a, b in itertools.pairwise(self.spans)):
            self.joined = slice(self.spans[-1].start, self.spans[0].stop)

    @property
    def spans(self) -> list[slice]:
        if self._spans is None:
            self._spans = [self.transform._span(DETAIL, j, self.boundary) for j in self.levels]
        return self._spans

    def groups(self, values: Floats, by_level: bool, in_order: bool = False) -> list[Floats]:
        """The chosen entries of a vector like D: level by level, or as one group."""
        if self.joined is not None and not (by_level or in_order):
            return [values[self.joined]]
        parts = [values[span] for span in self.spans]
        return parts if by_level else [np.concatenate(parts)]

    def shrunk(self, cuts: Sequence[float], soft: bool) -> Floats:
        """A new D, thresholded with one cut for all the levels or with one for each."""
        details = self.transform._details
        if self.joined is None or len(cuts) > 1:
            out, spans = details.copy(), self.spans
        else:
            out, spans = np.empty(len(details)), [self.joined]
            out[: self.joined.start] = details[: self.joined.start]
            out[self.joined.stop :] = details[self.joined.stop :]
        for span, cut in zip(spans, itertools.cycle(cuts)):
            shrink_into(details[span], cut, soft, out[span])
        return out


def shrink_into(values: Floats, cut: float, soft: bool, out: Floats) -> None:
    """Threshold `values`, on several threads if they are many."""
    map_blocks(lambda a, b: shrink(values[a:b], cut, soft, out[a:b]), len(values), cost_each=0.8)


def _read_levels(transform: Transform, given: Data | None, check_order: bool) -> Sequence[int]:
    if given is None:
        if transform.nlevels <= 3:
            raise ValueError(
                f"the default 'levels' start at 3, but the finest is {transform.nlevels - 1}; "
                "name the levels to threshold"
            )
        return range(3, transform.nlevels)
    numbers = checks.numeric_vector(given, "levels").tolist()
    levels = [transform._level(level, DETAIL, "levels") for level in numbers]
    if not levels or len(set(levels)) < len(levels):
        raise ValueError("'levels' must name one or more levels, each of them once")
    if check_order and levels != sorted(levels):
        warn("the entries of 'levels' are not ascending; al_check=False turns this warning off")
    return levels


_MULTIPLES: dict[str, Callable[[int], float]] = {"universal": universal, "LSuniversal": math.log}


class _Rules(NamedTuple):
    """What a kind of transform allows. The first policy is its default."""

    policies: tuple[str, ...]
    lacks: tuple[str, ...]
    type: str
    dev: Callable[..., Any]


_RULES: dict[type, _Rules] = {
    Wd: _Rules(
        ("sure", *_PLAIN, "probability", "mannum", "fdr", "cv", "BayesThresh"),
        ("op1", "op2"),
        "soft",
        madmad,
    ),
    Wst: _Rules((*_PLAIN, "sure"), ("cv",), "soft", madmad),
    Irregwd: _Rules((*_PLAIN, "sure"), ("probability",), "hard", var),
}
_RULES[IntervalWd] = _RULES[Wd]


T = TypeVar("T", bound=Transform)


@overload
def threshold(
    wd: T,
    levels: Data | None = ...,
    type: str | None = ...,
    policy: str | None = ...,
    by_level: bool = ...,
    value: Data = ...,
    dev: Deviance | None = ...,
    boundary: bool = ...,
    *,
    return_threshold: Literal[False] = ...,
    **options: Any,
) -> T: ...
@overload
def threshold(
    wd: Transform, *args: Any, return_threshold: Literal[True], **options: Any
) -> Floats: ...
@overload
def threshold(wd: Transform, *args: Any, **options: Any) -> Any: ...
@r_call(  # type: ignore[misc]  # the overloads leave the rarer options unnamed
    "wavethresh::threshold",
    lacks={"OP1alpha": 0.05, "cvnorm": ...},
    aliases={"return_thresh": "return_threshold", "wst": "wd", "irregwd": "wd"},
)
def threshold(
    wd: Transform,
    levels: Data | None = None,
    type: str | None = None,
    policy: str | None = None,
    by_level: bool = False,
    value: Data = 0,
    dev: Deviance | None = None,
    boundary: bool = False,
    *,
    return_threshold: bool = False,
    force_sure: bool = False,
    cvtol: float = 0.01,
    cvmaxits: int = 500,
    Q: float = 0.05,
    alpha: float = 0.5,
    beta: float = 1,
    C1: float = math.nan,
    C2: float = math.nan,
    C1_start: float = 100,
    al_check: bool = True,
    add_history: bool = True,
    verbose: bool = False,
) -> Any:
    """Shrink the details of a wavelet transform, as wavethresh's ``threshold``.

    Each policy reads only its own arguments.

    Parameters
    ----------
    wd : Wd, Wst or Irregwd
    levels : array_like, optional
        The levels to shrink; by default 3 to J − 1.
    type : {"soft", "hard"}, optional
        By default soft, but hard for an `Irregwd`.
    policy : str, optional
        ``"sure"``, ``"universal"``, ``"LSuniversal"``, ``"manual"``, ``"probability"``,
        ``"mannum"``, ``"fdr"``, ``"cv"`` or ``"BayesThresh"``. The default is ``"sure"`` for a
        `Wd`, and otherwise ``"universal"``. A `Wst` and an `Irregwd` have the first four.
    by_level : bool
        Choose a threshold for each level, not one for all.
    value : float or array_like
        The thresholds for ``"manual"``, the quantiles for ``"probability"``, or the number of
        coefficients to keep for ``"mannum"``.
    dev : callable, optional
        Estimates the noise's variance from coefficients: `madmad`, or `var` for an `Irregwd`.
    boundary : bool
        Let the boundary coefficients take part, and shrink them.
    return_threshold : bool
        Return each level's threshold in place of the transform.
    force_sure : bool
        Use SURE even where the signal is so sparse that the universal threshold is safer.
    cvtol, cvmaxits
        The relative tolerance and the most steps of the search for ``"cv"``.
    Q : float
        The false discovery rate for ``"fdr"``.
    alpha, beta, C1, C2, C1_start : float
        The prior for ``"BayesThresh"``: at level j a coefficient is not zero with probability
        C2·2^(−beta·j), and then has the variance C1·2^(−alpha·j). A constant left as NaN is
        estimated, and the search for √C1 first looks below 50·√`C1_start`.
    al_check : bool
        Warn if `levels` do not ascend.
    add_history : bool
        Record the step in the ``history`` of a `Wst`.
    verbose : bool
        In R this only prints progress. Here it does nothing.

    Returns
    -------
    Wd, Wst or ndarray
        A copy with other details, or the thresholds.

    Notes
    -----
    The noise is estimated from all the chosen levels together, and the universal threshold counts
    their coefficients. `wavelet_regression` has the textbook's rule.

    References
    ----------
    Nason, G. P. (2008). *Wavelet Methods in Statistics with R*, chapter 3. Springer.

    Examples
    --------
    >>> from nprpy import DJ_EX, dof, set_seed, threshold, wd
    >>> set_seed(1)
    >>> w = wd(DJ_EX(512, noisy=True).doppler)
    >>> dof(threshold(w, policy="universal"))
    30
    """
    require_transform(wd, "wd")
    rules = _RULES[wd.__class__]
    if policy in rules.lacks:
        raise NotImplementedError(f"threshold(): 'policy' {policy!r} is not implemented here")
    policy = (
        rules.policies[0] if policy is None else checks.option(policy, "policy", rules.policies)
    )
    type = rules.type if type is None else checks.option(type, "type", ("soft", "hard"))
    dev = rules.dev if dev is None else dev
    if not callable(dev):
        raise TypeError(f"'dev' must be a function that gives a variance, not {dev!r}")
    if policy == "mannum":
        return wd._with(DETAIL, _keep_largest(wd._details, value))
    by_level, soft = checks.flag(by_level, "by_level"), type == "soft"
    return_threshold = checks.flag(return_threshold, "return_threshold")
    boundary = checks.flag(boundary, "boundary") and policy != "BayesThresh"
    chosen = Chosen(wd, levels, boundary, checks.flag(al_check, "al_check"))

    if policy == "BayesThresh":
        return _bayes(chosen, dev, _prior(alpha, beta, C1, C2, C1_start))
    if isinstance(wd, Irregwd):
        forced = checks.flag(force_sure, "force_sure")
        cuts, plain = _irregular(wd, chosen, policy, by_level, value, dev, soft, forced)
        return np.resize(cuts, len(chosen.levels)) if return_threshold else plain
    if policy == "manual":
        cuts = _manual(chosen, value)
    elif policy == "probability":
        cuts = _probability(chosen, by_level, value)
    elif policy == "fdr":
        cuts = _fdr(chosen, by_level, dev, checks.number(Q, "Q", above=0, at_most=1))
    elif policy == "cv":
        cuts = _cv(chosen, by_level, soft, cvtol, cvmaxits)
    elif policy == "sure":
        cuts = _sure(chosen, by_level, dev, soft, checks.flag(force_sure, "force_sure"))
    else:
        groups, multiple = (
            chosen.groups(wd._details, by_level, dev is not madmad),
            _MULTIPLES[policy],
        )
        count = 2**wd.nlevels if isinstance(wd, Wst) else None
        cuts = [noise_level(group, dev) * multiple(count or len(group)) for group in groups]

    if return_threshold:
        return np.resize(cuts, len(chosen.levels))
    result = wd._with(DETAIL, chosen.shrunk(cuts, soft))
    if isinstance(result, Wst) and checks.flag(add_history, "add_history"):
        return _with_history(result, chosen, cuts, policy, type)
    return result


def _keep_largest(details: Floats, value: Data) -> Floats:
    count = checks.integer(value, "value", at_least=1, at_most=len(details))
    sizes = np.abs(details)
    (least,) = order_statistics(sizes, [len(sizes) - count], overwrite=True)
    # The kernel keeps what exceeds its cut, so it gets the next double below.
    shrink_into(details, math.nextafter(least, 0), False, sizes)
    return sizes


def _manual(chosen: Chosen, value: Data) -> list[float]:
    cuts: list[float] = checks.numeric_vector(value, "value", allow="inf").tolist()
    if not cuts or min(cuts) < 0:
        raise ValueError("'value' must hold thresholds that are not negative")
    if len(cuts) not in (1, len(chosen.levels)):
        mismatch = f"'value' has {len(cuts)} thresholds for {len(chosen.levels)} levels"
        if isinstance(chosen.transform, Wst):
            raise ValueError(mismatch)
        warn(mismatch)
    return cuts


def _probability(chosen: Chosen, by_level: bool, value: Data) -> list[float]:
    groups = chosen.groups(chosen.transform._details, by_level)
    probabilities = checks.numeric_vector(value, "value")
    if len(probabilities) not in (1, len(groups)):
        raise ValueError("'value' must be one probability, or one per level with by_level=True")
    if probabilities.min() < 0 or probabilities.max() > 1:
        raise ValueError("'value' must lie between 0 and 1")
    pairs = zip(groups, np.resize(probabilities, len(groups)).tolist(), strict=True)
    return [quantiles(np.abs(group), [p], overwrite=True)[0] for group, p in pairs]


def _finest_noise(chosen: Chosen, dev: Deviance) -> float:
    wd = chosen.transform
    return noise_level(wd._details[wd._span(DETAIL, wd.nlevels - 1, chosen.boundary)], dev)


def _pooled(chosen: Chosen, dev: Deviance) -> Floats:
    return chosen.groups(chosen.transform._details, False, dev is not madmad)[0]


def _fdr(chosen: Chosen, by_level: bool, dev: Deviance, rate: float) -> list[float]:
    groups = chosen.groups(chosen.transform._details, by_level)
    sigmas = [noise_level(g, dev) for g in groups] if by_level else [_finest_noise(chosen, dev)]
    return [false_discovery(g, sigma, rate) for g, sigma in zip(groups, sigmas, strict=True)]


def _cv(chosen: Chosen, by_level: bool, soft: bool, cvtol: float, cvmaxits: int) -> list[float]:
    wd = chosen.transform
    if by_level:
        raise ValueError("policy=\"cv\" has one threshold for all levels: leave out 'by_level'")
    if not isinstance(wd, Wd) or wd.type != "wavelet" or wd.bc == "zero":
        raise ValueError("policy=\"cv\" needs 'wd' to be the decimated transform of a series")
    if isinstance(wd, IntervalWd):
        raise ValueError('policy="cv" is periodic, so \'wd\' cannot have bc="interval"')
    tol = checks.number(cvtol, "cvtol", above=0)
    most_steps = checks.integer(cvmaxits, "cvmaxits", at_least=1, at_most=100_000)
    return [cross_validated(wd, min(chosen.levels), soft, tol, most_steps)]


def _sure(chosen: Chosen, by_level: bool, dev: Deviance, soft: bool, forced: bool) -> list[float]:
    groups = chosen.groups(chosen.transform._details, by_level, dev is not madmad)
    if isinstance(chosen.transform, Wst):
        return [sure(group, noise_level(group, dev), False) for group in groups]
    if not soft:
        raise ValueError('policy="sure", the default, needs \'type\' to be "soft"')
    sigma = noise_level(_pooled(chosen, dev), dev)
    return [sure(group, sigma, not forced) for group in groups]


def _prior(alpha: float, beta: float, C1: float, C2: float, C1_start: float) -> Prior:
    def constant(given: float | None, name: str) -> float | None:
        missing = given is None or (isinstance(given, float) and math.isnan(given))
        return None if missing else checks.number(given, name, at_least=0)

    return Prior(
        checks.number(alpha, "alpha", at_least=0, at_most=20),
        checks.number(beta, "beta", at_least=0, at_most=20),
        constant(C1, "C1"),
        constant(C2, "C2"),
        checks.number(C1_start, "C1_start", above=0),
    )


def _bayes(chosen: Chosen, dev: Deviance, prior: Prior) -> Transform:
    wd, pooled = chosen.transform, _pooled(chosen, dev)
    estimated = prior.C1 is None or prior.C2 is None
    cut = noise_level(pooled, dev) * universal(len(pooled)) if estimated else math.inf
    details = wd._details.copy()
    levels = dict(zip(chosen.levels, chosen.groups(details, True), strict=True))
    posterior_medians(levels, prior, _finest_noise(chosen, dev), cut, wd.nlevels)
    return wd._with(DETAIL, details)


def _irregular(
    wd: Irregwd,
    chosen: Chosen,
    policy: str,
    by_level: bool,
    value: Data,
    dev: Deviance,
    soft: bool,
    forced: bool,
) -> tuple[list[float], Wd]:
    """The thresholds and their result. All but SURE's count each detail's standard deviations."""
    if policy == "sure" and not soft:
        raise ValueError('policy="sure" needs \'type\' to be "soft"')
    variances = checks.for_kernel(wd.c)
    in_order = dev is not var and dev is not madmad
    groups = chosen.groups(wd._details, by_level, in_order)
    cuts = _manual(chosen, value) if policy == "manual" else []
    # σ for each group, or None where its cut is in the units of the details.
    sigmas: list[float | None] = []
    for details, factors in zip(groups, chosen.groups(variances, by_level, in_order), strict=True):
        scores = np.empty(len(details))
        if (count := standardise(details, factors, _LEAST_VARIANCE, scores)) < 2:
            raise ValueError("too few coefficients in these 'levels' to estimate the noise")
        sigma, common = noise_level(scores[:count], dev), None
        if policy == "sure":
            noisy = factors > _LEAST_VARIANCE
            common = unequal_sure(details[noisy], factors[noisy], sigma, not forced)
            cuts.append(universal(count) if common is None else common)
        elif policy != "manual":
            cuts.append(_MULTIPLES[policy](len(details)))
        sigmas.append(sigma if common is None else None)
    out, alike = wd._details.copy(), len(cuts) == len(sigmas) == 1
    for i, span in enumerate([chosen.joined] if alike and chosen.joined else chosen.spans):
        cut, unit = cuts[i % len(cuts)], sigmas[i % len(sigmas)]
        if unit is None:
            shrink_into(wd._details[span], cut, soft, out[span])
        else:
            shrink_each(wd._details[span], variances[span], cut * unit, soft, out[span])
    return cuts, Wd(**{name: getattr(wd, name) for name in Wd._fields})._with(DETAIL, out)


def _with_history(wst: Wst, chosen: Chosen, cuts: list[float], policy: str, type: str) -> Wst:
    texts = [label(cut) for cut in cuts] * (len(chosen.levels) // len(cuts))
    levels = "; ".join(map(str, chosen.levels))
    entry = f"Thresholded: {'; '.join(texts)} Levels:  {levels} Policy:  {policy} Type:  {type}"
    dates = (wst.date,) if isinstance(wst.date, str) else wst.date
    return wst._replace(date=(*dates, time.ctime()), history=(*wst.history, entry))
