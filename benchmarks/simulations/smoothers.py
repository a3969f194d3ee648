"""Seeded simulations of the exact smoothers and the exact densities.

    python benchmarks/simulations/smoothers.py [NAME ...] [--share 0.1]

It prints the figures that the reference pages quote. ``--share`` scales the numbers of runs.
"""

import argparse
import resource
import time
import warnings

import numpy as np

import nprpy as r


def variance_error(runs: int, errors: str, *, correct: bool = True) -> float:
    """The mean of |σ̂/σ − 1| for σ = 0.2 + 0.6x and n = 1,000, with both bandwidths automatic."""
    rng, means = np.random.default_rng(2), []
    for _ in range(runs):
        x = rng.random(1000)
        sigma = 0.2 + 0.6 * x
        unit = rng.normal(size=1000) if errors == "normal" else rng.standard_t(5, 1000) * 0.6**0.5
        fit = r.local_polynomial(x, np.sin(6 * x) + sigma * unit)
        estimate = np.sqrt(r.predict(r.variance_function(fit, correct=correct)))
        means.append(np.abs(estimate / sigma - 1).mean())
    return float(np.mean(means))


def lognormal_choice(runs: int, kernel: str) -> np.ndarray:
    """For each run, the automatic h, and its RMS error over that of the best h on a grid.

    The error is taken over the observations below the 95th percentile of a lognormal x.
    """
    rng, results = np.random.default_rng(3), []
    for _ in range(runs):
        x = rng.lognormal(size=300)
        truth, bulk = np.sin(2 * x), x < np.quantile(x, 0.95)
        y = truth + 0.3 * rng.normal(size=300)
        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", "the fit is NaN")  # at isolated x
            fits = [
                r.local_polynomial(x, y, h, kernel=kernel)
                for h in (None, *np.geomspace(0.05, 3, 25))
            ]
        errors = [np.sqrt(np.nanmean((r.fitted(fit) - truth)[bulk] ** 2)) for fit in fits]
        results.append((fits[0].h, errors[0] / min(errors)))
    return np.array(results)


def _report_variance(share: float) -> None:
    runs = max(round(200 * share), 1)
    for errors in ("normal", "t"):
        corrected, plain = (variance_error(runs, errors, correct=c) for c in (True, False))
        print(f"error of sigma in {runs} runs, {errors}: {corrected:.1%}; uncorrected {plain:.1%}")


def _report_choice(share: float) -> None:
    runs = max(round(200 * share), 1)
    for kernel in ("gaussian", "tricube"):
        h, ratio = np.quantile(lognormal_choice(runs, kernel), [0.05, 0.5, 0.95], axis=0).T.round(2)
        print(f"lognormal x in {runs} runs, {kernel}, 5%, 50%, 95%: h {h}, error ratio {ratio}")
    waiting = r.data("faithful").waiting
    print(f"faithful waiting: h {r.kernel_density(waiting).h:.3f}, {r.hist_cv(waiting).best} bins")


def _report_scale(share: float) -> None:
    r.set_seed(4)
    for n in (1000, max(round(1e6 * share), 1000)):  # the first loads the compiled code
        x = r.runif(n)
        y = np.sin(12 * x) + r.rnorm(n, sd=0.3)
        start = time.perf_counter()
        r.confidence_band(r.local_polynomial(x, y), r.seq(0, 1, length=500))
        seconds = time.perf_counter() - start
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * 1024  # Linux counts kilobytes
    print(f"automatic fit and band, n = {n}: {seconds:.1f} s, peak memory {peak / 1e9:.2f} GB")


REPORTS = {
    "variance": _report_variance,
    "choice": _report_choice,
    "scale": _report_scale,
}

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description="Seeded simulations of the exact smoothers.")
    parser.add_argument("names", nargs="*", metavar="NAME", help=", ".join(REPORTS))
    parser.add_argument("--share", type=float, default=1.0, help="scales the numbers of runs")
    arguments = parser.parse_args()
    if unknown := set(arguments.names) - set(REPORTS):
        parser.error(f"no simulation is named {', '.join(sorted(unknown))}")
    for name in arguments.names or REPORTS:
        REPORTS[name](arguments.share)
