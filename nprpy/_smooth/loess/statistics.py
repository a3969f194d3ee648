"""Robust refitting, and the degrees of freedom of a loess fit."""

import math

import numpy as np

from nprpy._core.types import Floats
from nprpy._smooth.loess.model import Surface
from nprpy._smooth.loess.tree_kernels import line_values
from nprpy._smooth.robustness import outlier_cutoff, pseudo_values, reweigh

# Cleveland and Grosse's (1991) constants a, b and c for δ₁ and then δ₂, by degree and dimension.
_DELTA_CONSTANTS = {
    (1, 1): ((0.2971620, 0.3802660, 0.5886043), (0.2848308, 0.2254512, 0.2914126)),
    (1, 2): ((0.4263766, 0.3346498, 0.6271053), (0.5393624, 0.2517230, 0.3898970)),
    (1, 3): ((0.5241198, 0.3484836, 0.6687687), (0.7603231, 0.2969113, 0.4740130)),
    (1, 4): ((0.6338795, 0.4076457, 0.7207693), (0.9664956, 0.3629838, 0.5348889)),
    (2, 1): ((0.1611761, 0.3091323, 0.4401023), (0.2075670, 0.2822574, 0.2369957)),
    (2, 2): ((0.2939609, 0.3580278, 0.5555741), (0.3911566, 0.2981154, 0.3623232)),
    (2, 3): ((0.3972390, 0.4171278, 0.6293196), (0.5508869, 0.3501989, 0.4371032)),
    (2, 4): ((0.4675173, 0.4699070, 0.6674802), (0.7002667, 0.4291632, 0.4930370)),
}
# Their correction is the cubic Hermite curve with these values and slopes.
_KNOTS = np.array([-0.005, 0.1204, 0.2017, 0.2815, 0.3705, 0.4536, 0.5591, 0.7132, 0.8751, 1.005])
_CURVE = np.array(
    [
        *([-0.090572, 4.4844], [0.095807, -0.7978], [0.026152, -0.7286], [-0.031926, -0.4457]),
        *([-0.053718, -0.3495], [-0.064170, 0.032813], [-0.058387, 0.1611], [-0.020636, 0.3350]),
        *([0.040172, -0.041032], [-0.010856, -0.7736]),
    ]
)


def approximate_trace(k: int, d: int, span: float) -> float:
    """The smoother matrix's trace for `k` local coefficients in `d` dimensions."""
    return k * max(1.0, (1.05 + 0.13 * d - 0.08125 * d * d) / span)


def approximate_deltas(n: int, k: int, d: int, trace: float) -> tuple[float, float]:
    """δ₁ and δ₂, the traces of (I − L)(I − L)ᵀ and of its square, from that of L."""
    floor = math.sqrt(k / n)
    z = min(max((math.sqrt(k / trace) - floor) / (1 - floor), 0), 1) if trace > 0 and k < n else 1
    correction = np.empty(1)
    line_values(_KNOTS, _CURVE, np.array([z], dtype=np.float64), correction)
    bend, one, two = math.exp(correction.item()), float(n), float(n)
    # A fit with dropped squares lies between the two degrees.
    quadratic = (k - d - 1) / (d * (d + 1) / 2)
    for degree, share in ((1, 1 - quadratic), (2, quadratic)):
        if share:
            (a, b, c), (e, f, g) = _DELTA_CONSTANTS[degree, d]
            one -= share * trace * math.exp(a * z**b * (1 - z) ** c * bend)
            two -= share * trace * math.exp(e * z**f * (1 - z) ** g * bend)
    return one, two


def robust_surface(plain: Surface, iterations: int) -> tuple[Surface, Floats]:
    """The last of so many fits, each weighted by the residuals before it; and those weights."""
    surface, y = plain, plain.y
    robust, work = np.ones(len(y)), np.empty(len(y))
    for _ in range(iterations - 1):
        residuals = y - surface.fitted()
        if not (cutoff := outlier_cutoff(residuals, y, work)):
            break
        reweigh(residuals, cutoff, plain.weights, robust)
        surface = plain.refit(y, weights=residuals)
    return surface, robust


def pseudo_residuals(plain: Surface, fitted: Floats, robust: Floats) -> Floats:
    """The residuals of a least-squares fit to a robust fit's pseudo-values."""
    residuals = plain.y - fitted
    weighted = residuals * np.sqrt(plain.weights)
    if not (cutoff := outlier_cutoff(weighted, np.empty(0), np.empty(len(fitted)))):
        return np.zeros(len(fitted))
    pseudo_values(fitted, robust, weighted, cutoff, residuals)
    return residuals - plain.refit(residuals, plain.weights).fitted()
