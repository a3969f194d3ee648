"""One small call of every method, for the checks that all of them must pass.

A call takes the vectors x, z and y, the 0/1 classes g and the matrix X of x and z, by name.
"""

import dis
import inspect

import numpy as np

import nprpy as r
from nprpy._core.result import Result

N = 64
AT = np.array([20.0, 45.5])
POINTS = np.array([[20.0, 30.0], [45.5, 50.0]])
FRAME = {"x": POINTS[:, 0], "z": POINTS[:, 1]}


def sample(n=N):
    """Whole numbers, so that every dtype holds them exactly."""
    rng = np.random.default_rng(1)
    x, z = rng.permutation(max(n, N))[:n] + 1.0, rng.integers(1, N, n) + 0.0
    y = np.round(20 * np.sin(x / 8) + z / 4 + rng.normal(0, 4, n))
    g = (np.sin(x / 8) + rng.normal(0, 0.6, n) > 0) + 0.0
    return {"x": x, "z": z, "y": y, "g": g, "X": np.column_stack([x, z])}


def line(x, y):
    return r.local_polynomial(x, y, 6)


# Each entry is the call, and what `predict` takes if the result has that method.
CASES = {
    "locfit": (lambda x, y: r.locfit("y ~ lp(x, nn=0.5)"), AT),
    "locfit 2d": (lambda X, y: r.locfit_raw(X, y, deg=1), POINTS),
    "locfit binomial": (lambda x, g: r.locfit("g ~ x", family="binomial", deg=1), AT),
    "locfit_robust": (lambda x, y: r.locfit_robust(x, y), AT),
    "locfit_quasi": (lambda x, y: r.locfit_quasi(x, y), AT),
    "locfit_censor": (lambda x, y, g: r.locfit_censor(x, y, g), AT),
    "locfit angle": (lambda x, y: r.locfit("y ~ ang(x, scale=0.5)"), AT),
    "locfit cpar": (lambda X, y: r.locfit_raw(X, y, deg=1, sty=["none", "cpar"]), POINTS),
    "locfit hazard": (lambda x, g: r.locfit("~ x", cens=g, family="hazard"), AT),
    "locfit density": (lambda y: r.locfit("~ lp(y, nn=0.6)"), AT),
    "locfit density 2d": (lambda X: r.locfit_raw(X, deg=1), POINTS),
    "locfit rate": (lambda x: r.locfit("~ x", family="rate"), AT),
    "density_lf": (lambda y: r.density_lf(y), None),
    "lscvplot": (lambda y: r.lscvplot("~ y", alpha=[0.5, 0.8]), None),
    "gcvplot": (lambda x, y: r.gcvplot("y ~ x", alpha=[0.4, 0.8]), None),
    "scb": (lambda x, y: r.scb("y ~ lp(x, h=30)"), None),
    "smooth_lf": (lambda x, y: r.smooth_lf(x, y), None),
    "smooth_spline": (lambda x, y: r.smooth_spline(x, y, keep_stuff=True), AT),
    "wd": (lambda y: r.threshold(r.wd(y, 2, "DaubExPhase")), None),
    "wst": (lambda y: r.wst(y, 2, "DaubExPhase"), None),
    "wd interval": (lambda y: r.threshold(r.wd(y, 2, bc="interval")), None),
    "irregwd": (lambda x, y: r.irregwd(r.makegrid(x, y), 2, "DaubExPhase"), None),
    "denproj": (lambda x: r.denproj(x, tau=1 / 64, J=3), None),
    "wavelet_regression": (lambda y: r.wavelet_regression(y), np.array([0.2, 0.7])),
    "density": (lambda y: r.density(y, bw="SJ", n=64), None),
    "hist": (lambda y: r.hist(y, plot=False), None),
    "hist_cv": (lambda y: r.hist_cv(y), None),
    "ecdf": (lambda y: r.ecdf(y), AT),
    "kde2d": (lambda x, y: r.kde2d(x, y, n=8), None),
    "bkde": (lambda y: r.bkde(y, gridsize=41), None),
    "bkde2D": (lambda X: r.bkde2D(X, [8, 8], gridsize=[21, 21]), None),
    "locpoly": (lambda x, y: r.locpoly(x, y, bandwidth=6, gridsize=41), None),
    "kde": (lambda X: r.kde(X, 60 * np.eye(2), gridsize=[9, 9]), POINTS),
    "kernel_density": (lambda y: r.kernel_density(y), AT),
    "loess": (lambda x, z, y: r.loess("y ~ x + z"), FRAME),
    "lowess": (lambda x, y: r.lowess(x, y), None),
    "ksmooth": (lambda x, y: r.ksmooth(x, y, "normal", 9), None),
    "supsmu": (lambda x, y: r.supsmu(x, y), None),
    "runmed": (lambda y: r.runmed(y, 5), None),
    "regressogram": (lambda x, y: r.regressogram(x, y, 9), AT),
    "local_average": (lambda x, y: r.local_average(x, y), AT),
    "kernel_regression": (lambda X, y: r.kernel_regression(X, y, 9), POINTS),
    "local_polynomial": (lambda x, y: r.local_polynomial(x, y), AT),
    "variance_function": (lambda x, y: r.variance_function(line(x, y)), AT),
    "fit_curve": (lambda x, y: r.fit_curve(x, y), AT),
    "confidence_band": (lambda x, y: r.confidence_band(line(x, y)), None),
    "lm": (lambda x, z, y: r.lm("y ~ poly(x, 2) + ns(z, 2)"), FRAME),
    "glm": (lambda x, z, g: r.glm("g ~ bs(x, 4) + z", "binomial"), FRAME),
    "gam": (lambda x, z, y: r.gam("y ~ s(x) + lo(z)"), FRAME),
    "backfit": (lambda X, y: r.backfit(X, y, line), POINTS),
    "moment_regression": (lambda x, y: r.moment_regression(x, y, 2), AT),
    "simex": (lambda x: r.simex(np.std, x, 2, 3), None),
    "locfitsimex": (lambda x, y: r.locfitsimex(x, y, 2, 2, 20), None),
    "deconvolution": (lambda x, y: r.deconvolution_regression(x, y, 2, 2), AT),
    "bias_corrected": (lambda x, y: r.bias_corrected_regression(x, y, 2, 6), AT),
    "inverse_problem": (lambda x, y: r.inverse_problem(x, y, k=8), AT),
    "gp_regression": (lambda x, y: r.gp_regression(x, y, scale=20, lengthscale=9, sigma=5), AT),
    "gp_regression spline": (lambda x, y: r.gp_regression(x, y, "spline"), AT),
    "tree": (lambda x, z, y: r.tree("y ~ x + z"), FRAME),
    "cv_tree": (lambda x, z, g: r.cv_tree(r.tree("factor(g) ~ x + z"), K=3), None),
    "knn_cv": (lambda X, g: r.knn_cv(X, g, k=4), None),
    "lda": (lambda X, g: r.lda(X, g), POINTS),
    "qda": (lambda X, g: r.qda(X, g), POINTS),
    "svm": (lambda X, g: r.svm(X, r.factor(g), probability=True), POINTS),
    "svm regression": (lambda x, z, y: r.svm("y ~ x + z"), FRAME),
    "tune_svm": (lambda X, g: r.tune_svm(X, r.factor(g), cost=[1, 9]), None),
    "regression_classifier": (lambda x, g: r.regression_classifier(line(x, g)), AT),
    "density_classifier": (lambda X, g: r.density_classifier(X, g, 9), POINTS),
    "perceptron": (lambda X, g: r.perceptron(X, g, maxit=5), POINTS),
    "cv_error": (lambda X, g: r.cv_error(r.lda, X, g, K=3), None),
    "bagging": (lambda x, z, y: r.bagging("y ~ x + z", nbagg=3), FRAME),
    "adaboost": (lambda x, z, g: r.adaboost("factor(g) ~ x + z", mfinal=3), FRAME),
    "nnet": (lambda X, g: r.nnet(X, g, size=2, maxit=5, trace=False), POINTS),
    "cmdscale": (lambda X: r.cmdscale(r.dist(X), eig=True), None),
}


def inputs(name, data):
    """The part of `data` that a case takes."""
    return {key: data[key] for key in inspect.signature(CASES[name][0]).parameters}


def fit(name, data):
    r.set_seed(1)
    return CASES[name][0](**inputs(name, data))


def predictions(result, at):
    r.set_seed(1)
    return result(at) if callable(result) else r.predict(result, at)


def numbers(value):
    """Every number that a user can read from a value, in one vector."""
    if isinstance(value, Result):
        return numbers([getattr(value, name) for name in value._fields if name[0] != "_"])
    if isinstance(value, dict):
        return numbers(list(value.values()))
    if isinstance(value, list | tuple):
        return np.concatenate([[], *map(numbers, value)])
    if hasattr(value, "select_dtypes"):
        value = value.select_dtypes("number")
    array = np.asarray(getattr(value, "codes", value))
    return array.astype(float).ravel() if array.dtype.kind in "fiub" else np.empty(0)


def answer(name, result):
    """A result's fields, and its predictions if it makes any."""
    at = CASES[name][1]
    return numbers([result, None if at is None else predictions(result, at)])


def raised_on_purpose(error):
    """Whether an error comes from one of nprpy's own `raise` statements, not from a library."""
    last = error.__traceback__
    while last.tb_next:
        last = last.tb_next
    frame = last.tb_frame
    instruction = dis.opname[frame.f_code.co_code[last.tb_lasti]]
    return frame.f_globals["__name__"].startswith("nprpy.") and instruction == "RAISE_VARARGS"


def home_of(name):
    """The private module that defines a public function."""
    return getattr(inspect.unwrap(getattr(r, name)), "__globals__", {}).get("__name__", "")
