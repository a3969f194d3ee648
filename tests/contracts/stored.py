"""One pickle of each result class, as users stored it, with what it printed and predicted then.

Run this module to add the classes that have none. A stored file is never rewritten: after a change
of format, the old files test the migration.
"""

import gzip
import pickle
import warnings
from pathlib import Path

import numpy as np

import nprpy as r
from nprpy._core.result import Record, Result
from nprpy._core.storage import FORMAT_VERSION, Stored
from tests.contracts.cases import CASES, FRAME, fit, line, numbers, predictions, sample

FOLDER = Path(__file__).with_name("pickles")


def result_classes():
    """All but the bases, of which there are no instances."""
    classes = [c for c in Stored._classes.values() if issubclass(c, Result)]
    return {c.__name__ for c in classes if not c.__subclasses__()}


def further_results():
    """Results that no case returns, and that no other result holds."""
    data = sample()
    x, y, X = data["x"], data["y"], data["X"]
    fits = {
        name: fit(name, data)
        for name in ("locfit", "loess", "lm", "glm", "gam", "tree", "lda", "svm")
    }
    local, spline, haar = fits["locfit"], r.smooth_spline(x, y), r.wd(y, 1, "DaubExPhase")
    r.plot(x, y)
    return [
        r.legend("top", legend="a"),
        r.boxplot(y),
        r.qqnorm(y),
        r.curve(np.sin, 0, 1, n=5),
        r.approx(x, y, n=5),
        r.approxfun(x, y),
        r.integrate(np.sin, 0, 1),
        r.optimize(np.sin, [0, 5]),
        r.optimize(np.sin, [0, 3], maximum=True),
        r.uniroot(np.sin, [1, 4]),
        r.dist(X[:5]),
        r.kde(np.datetime64("2024-01-01") + x.astype(int), h=2, gridsize=9),
        r.asymptotic_risk("kernel_density", r.dbart, 100),
        r.DJ_EX(16),
        r.example_1(),
        r.makegrid(x, y),
        r.putD(haar, 0, [1], index=True),
        haar.fl_dbase,
        r.trans3d(1, 2, 3, np.eye(4)),
        local.cell,
        fits["loess"].kd,
        spline.data,
        spline.fit,
        r.anova(fits["lm"]),
        r.loess_control(),
        r.gam_control(),
        r.tree_control(64),
        r.tune_control(),
        r.plot(fits["tree"]),
        r.plot(fits["gam"]),
        r.preplot(local),
        r.lfeval(local),
        r.kappa0(local),
        r.predict(local, [20], se_fit=True),
        r.predict(fits["lda"]),
        r.predict(r.qda(X, data["g"])),
        r.predict(spline, [20]),
        *(r.predict(fits[name], FRAME, se=True) for name in ("loess", "lm", "glm")),
        r.smoother_risk(line(x, y), np.sin, 1),
        r.coverage(lambda x, y: r.confidence_band(line(x, y)), np.sin, x, 1, 2),
    ]


def within(value):
    """A value, and the results that it holds or summarises to."""
    if isinstance(value, Record):
        yield value
        for field in value._state().values():
            yield from within(field)
    elif isinstance(value, list | tuple | dict):
        for item in value.values() if isinstance(value, dict) else value:
            yield from within(item)


def examples():
    """Each result, with what `predict` takes, if anything."""
    fits = [(fit(name, sample()), at) for name, (_, at) in CASES.items()]
    yield from fits
    summaries = [r.summary(result) for result, _ in fits if hasattr(result, "_summary")]
    for result in within([[result for result, _ in fits], summaries, further_results()]):
        yield result, None


def store():
    folder = FOLDER / str(FORMAT_VERSION)
    folder.mkdir(parents=True, exist_ok=True)
    for result, at in examples():
        file = folder / f"{type(result).__name__}.pickle.gz"
        if isinstance(result, Result) and not any(FOLDER.glob(f"*/{file.name}")):
            predicted = None if at is None else numbers(predictions(result, at))
            entry = {"result": result, "printed": str(result), "at": at, "predicted": predicted}
            file.write_bytes(gzip.compress(pickle.dumps(entry, protocol=4), mtime=0))


if __name__ == "__main__":
    with warnings.catch_warnings(action="ignore"):
        store()
