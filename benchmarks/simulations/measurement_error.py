"""The RMS bias of each correction for measurement error, on f = sin 9x with uniform X."""

import warnings

import numpy as np

import nprpy as r

N, SIGMA, ERROR_VARIANCE, H, RUNS = 300, 0.2, 0.005, 0.05, 200
GRID = np.linspace(0.1, 0.9, 41)


def estimates(x, y):
    def naive(x):
        return r.predict(r.local_polynomial(x, y, H), GRID)

    return {
        "uncorrected": naive(x),
        "simex": r.simex(naive, x, ERROR_VARIANCE, 10).estimate,
        "deconvolution, normal": r.predict(
            r.deconvolution_regression(x, y, ERROR_VARIANCE, 0.03), GRID
        ),
        "deconvolution, Laplace": r.predict(
            r.deconvolution_regression(x, y, ERROR_VARIANCE, H, "laplace"), GRID
        ),
        "bias-corrected": r.predict(r.bias_corrected_regression(x, y, ERROR_VARIANCE, H), GRID),
    }


def rms_biases(runs):
    r.set_seed(1)
    results = []
    with warnings.catch_warnings(action="ignore"):  # at the ends of the data, outside the grid
        for _ in range(runs):
            x = r.runif(N)
            y = np.sin(9 * x) + r.rnorm(N, sd=SIGMA)
            results.append(estimates(x + r.rnorm(N, sd=ERROR_VARIANCE**0.5), y))
    means = {name: np.mean([result[name] for result in results], axis=0) for name in results[0]}
    return {name: np.sqrt(np.mean((mean - np.sin(9 * GRID)) ** 2)) for name, mean in means.items()}


if __name__ == "__main__":
    for name, bias in rms_biases(RUNS).items():
        print(f"{name:24} {bias:.3f}")
