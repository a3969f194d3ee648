"""How often a simultaneous 95% band holds the whole true curve, and what `fit_curve` costs.

    python benchmarks/simulations/bands.py [coverage] [others] [time] [--runs 400]

It prints the figures of docs/reference/inference.md.
"""

import argparse
import resource
import time
import timeit
import warnings
from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from scipy.special import expit

import nprpy as r


def uniform(n):
    return lambda rng: rng.random(n)


def peak(x, centre, width):
    return np.exp(-(((x - centre) / width) ** 2))


def wave(x):
    return np.sin(7 * x)


class Setting(NamedTuple):
    design: Callable
    f: Callable
    sd: Callable = lambda x: 0.25 + 0 * x
    errors: Callable = lambda rng, n: rng.normal(size=n)


SETTINGS = {
    "a line": Setting(uniform(150), lambda x: 3 * x),
    "a wave": Setting(uniform(400), wave),
    "40 points": Setting(uniform(40), wave),
    "three peaks, rising noise": Setting(
        uniform(800),
        lambda x: 4 * peak(x, 0.25, 0.1) + peak(x, 0.6, 0.08) + peak(x, 0.85, 0.08),
        lambda x: 0.15 * np.exp(3 * x),
    ),
    "a small, narrow peak": Setting(uniform(600), lambda x: x + 0.5 * peak(x, 0.4, 0.03)),
    "a kink": Setting(uniform(400), lambda x: 3 * np.abs(x - 0.4)),
    "a steep start": Setting(uniform(300), lambda x: np.log(x + 0.01)),
    "a square root": Setting(uniform(500), lambda x: np.abs(x) ** 0.5, lambda x: 0.1 + 0 * x),
    "errors of 10% over five decades": Setting(
        uniform(200), lambda x: np.exp(12 * x), lambda x: 0.1 * np.exp(12 * x)
    ),
    "t₃ errors": Setting(uniform(300), wave, errors=lambda rng, n: rng.standard_t(3, n) / 3**0.5),
    "a gap": Setting(lambda rng: (rng.uniform(0.6, 1.35, 300)) % 1, wave),
    "lognormal x": Setting(lambda rng: rng.lognormal(0, 1.2, 400), lambda x: x / (1 + x)),
}
FITS = {
    "fit_curve": r.fit_curve,
    "smooth_spline": r.smooth_spline,
    "local_polynomial": r.local_polynomial,
    "loess": lambda x, y: r.loess("y ~ x"),
    "regressogram": r.regressogram,
}


def holds(band, truth):
    """A fit that has no value somewhere, as in an empty bin, claims nothing there."""
    return not ((truth < band.lower) | (band.upper < truth)).any()


def coverage(setting, fit, runs, *, correct=True, deriv=0):
    """The share of data sets for which the band holds f, or its derivative, at 200 points."""
    rng, held = np.random.default_rng(7), 0
    for _ in range(runs):
        x = setting.design(rng)
        y = setting.f(x) + setting.sd(x) * setting.errors(rng, len(x))
        grid = np.linspace(x.min(), x.max(), 200)
        before, at, after = (setting.f(grid + step) for step in (-1e-4, 0, 1e-4))
        truth = (at, (after - before) / 2e-4, (after - 2 * at + before) / 1e-8)[deriv]
        with warnings.catch_warnings(action="ignore"):  # of empty windows
            held += holds(r.confidence_band(fit(x, y), grid, correct=correct, deriv=deriv), truth)
    return held / runs


def probability_coverage(runs, n=300, odds=lambda x: 2 * wave(x) - 1):
    rng, held = np.random.default_rng(7), 0
    for _ in range(runs):
        x = rng.random(n)
        band = r.confidence_band(r.fit_curve(x, rng.random(n) < expit(odds(x))))
        held += holds(band, expit(odds(x)))
    return held / runs


def count_coverage(runs, n=500):
    """For Poisson counts whose mean decays from 30 to 0.01."""
    rng, held = np.random.default_rng(7), 0
    for _ in range(runs):
        x = rng.random(n)
        mean = 30 * np.exp(-8 * x)
        held += holds(r.confidence_band(r.fit_curve(x, rng.poisson(mean))), mean)
    return held / runs


def surface_coverage(runs, n=400, *, correct=True):
    """For a local linear fit to two predictors, at 49 points."""
    rng, held = np.random.default_rng(7), 0
    grid = np.mgrid[0.05:0.95:7j, 0.05:0.95:7j].reshape(2, -1).T

    def f(x):
        return np.sin(5 * x[:, 0]) * np.cos(3 * x[:, 1])

    for _ in range(runs):
        x = rng.random((n, 2))
        fit = r.local_polynomial(x, f(x) + (0.1 + 0.3 * x[:, 0]) * rng.normal(size=n))
        held += holds(r.confidence_band(fit, grid, correct=correct), f(grid))
    return held / runs


def _report_coverage(runs):
    print("| |", " | ".join(f"`{name}`" for name in FITS), "| `local_polynomial`, uncorrected |")
    for name, setting in SETTINGS.items():
        shares = [coverage(setting, fit, runs) for fit in FITS.values()]
        shares.append(coverage(setting, r.local_polynomial, runs, correct=False))
        print(f"| {name} |", " | ".join(f"{share:.2f}" for share in shares), "|", flush=True)


def _report_others(runs):
    for deriv in (1, 2):
        print(f"derivative {deriv}:", coverage(SETTINGS["a wave"], r.fit_curve, runs, deriv=deriv))
    print("a probability:", probability_coverage(runs))
    burst = probability_coverage(runs, 500, lambda x: 5 * peak(x, 0.5, 0.05) - 5)
    print("a burst of rare events:", burst)
    print("counts:", count_coverage(runs))
    print(
        "a surface:", surface_coverage(runs), "uncorrected", surface_coverage(runs, correct=False)
    )
    noisy = Setting(uniform(100), lambda x: 3 * x, lambda x: 0.05 + x**2)
    shares = [coverage(noisy, lambda x, y: r.lm("y ~ x"), runs, correct=c) for c in (True, False)]
    print("lm, rising noise: {} uncorrected {}".format(*shares))


def _report_time(runs):
    rng = np.random.default_rng(4)
    for n, repeats in ((1000, 21), (10**6, 3)):
        x = rng.random(n)
        y = wave(x) + (0.1 + 0.4 * x) * rng.normal(size=n)
        times = timeit.repeat(
            lambda x=x, y=y: r.confidence_band(r.fit_curve(x, y)),
            timer=time.perf_counter,
            number=1,
            repeat=repeats,
        )
        memory = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1e6  # Linux counts kilobytes
        print(f"fit and band, n = {n}: {np.median(times):.3f} s, peak memory {memory:.2f} GB")


REPORTS = {"time": _report_time, "coverage": _report_coverage, "others": _report_others}

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description="Seeded simulations of confidence bands.")
    parser.add_argument("names", nargs="*", metavar="NAME", help=", ".join(REPORTS))
    parser.add_argument("--runs", type=int, default=400)
    arguments = parser.parse_args()
    if unknown := set(arguments.names) - set(REPORTS):
        parser.error(f"no simulation is named {', '.join(sorted(unknown))}")
    for name in arguments.names or REPORTS:
        REPORTS[name](arguments.runs)
