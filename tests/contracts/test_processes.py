"""Forks, spawned workers, interrupts, read-only installs and start-up."""

import multiprocessing
import os
import shutil
import signal
import subprocess
import sys
import threading
from pathlib import Path

import joblib
import numpy as np
import pytest

import nprpy as r
from nprpy._core.threads import interruptibly
from tests.contracts.cases import numbers

pytestmark = pytest.mark.slow
ROOT = Path(r.__file__).parents[1]


def large_answers(_=None):
    """Work that is large enough to be shared among threads."""
    r.set_seed(1)
    x = r.runif(200_000)
    y = np.sin(9 * x) + r.rnorm(len(x))
    X, g = np.column_stack([x, y])[:3000], y[:3000] > 0
    return np.concatenate(
        [
            r.fitted(r.locfit("y ~ x"))[:99],
            r.fitted(r.smooth_spline(x, y))[:99],
            r.fitted(r.local_polynomial(x, y, 0.01))[:99],
            r.coef(r.lm("y ~ x")),
            r.density(y).y,
            r.tree("y ~ x").frame["dev"],
            r.knn_cv(X, g, k=4).codes,
            r.runif(1),
        ]
    )


def python(code, cwd=ROOT, **environment):
    return subprocess.Popen(
        [sys.executable, "-c", code],
        cwd=cwd,
        env=os.environ | environment,
        stdout=subprocess.PIPE,
        text=True,
    )


def output(process):
    printed, _ = process.communicate(timeout=900)
    assert process.returncode == 0
    return printed.split()


@pytest.mark.filterwarnings("ignore:.*fork")
@pytest.mark.parametrize(
    "method", sorted({"fork", "spawn"} & {*multiprocessing.get_all_start_methods()})
)
def test_workers_give_the_parents_answers(method):
    expected = large_answers()
    with multiprocessing.get_context(method).Pool(1) as pool:
        np.testing.assert_array_equal(pool.apply_async(large_answers).get(timeout=900), expected)


def test_joblib_and_the_number_of_threads_change_nothing(monkeypatch):
    expected = large_answers()
    for found in joblib.Parallel(2)(joblib.delayed(large_answers)() for _ in range(2)):
        np.testing.assert_array_equal(found, expected)
    monkeypatch.setenv("OMP_NUM_THREADS", "1")
    np.testing.assert_array_equal(large_answers(), expected)


LONG_FITS = {
    "svm": "svm(X, factor(y > 0), cost=1000)",
    "knn_cv": "knn_cv(X, y > 0, k=50)",
    "locfit": "locfit_raw(X[:, :2], y, ev=dat())",
    "loess": "loess('y ~ X[:, :3]', surface='direct')",
    "local_polynomial": "local_polynomial(X[:, :3], y, 2)",
    "nnet": "nnet(X, y, size=20, linout=True, maxit=100000, reltol=0, trace=False)",
}


@pytest.mark.skipif(sys.platform == "win32", reason="needs interval timers")
@pytest.mark.parametrize("name", LONG_FITS)
def test_an_interrupt_stops_a_long_fit_and_leaves_the_library_usable(name):
    def run(n):
        r.set_seed(1)
        scope = {"X": r.matrix(r.rnorm(n * 20), n), "y": r.rnorm(n)}
        return str(
            eval(
                LONG_FITS[name].replace("100000", str(n // 20)),
                vars(r) | scope | {"__name__": "user"},
            )
        )

    before = run(300)
    previous = signal.signal(signal.SIGALRM, signal.default_int_handler)
    try:
        # Uninterrupted, each of these takes minutes. Python drops an interrupt that arrives in a
        # callback of the garbage collector, so it is repeated.
        signal.setitimer(signal.ITIMER_REAL, 1.5, 10)
        with pytest.raises(KeyboardInterrupt):
            run(200_000)
    finally:
        signal.setitimer(signal.ITIMER_REAL, 0)
        signal.signal(signal.SIGALRM, previous)
    assert run(300) == before


@pytest.mark.skipif(sys.platform == "win32", reason="needs interval timers")
def test_an_interrupt_does_not_wait_for_a_call_that_cannot_be_cut_up():
    released, outcomes = threading.Event(), []
    previous = signal.signal(signal.SIGALRM, signal.default_int_handler)
    try:
        signal.setitimer(signal.ITIMER_REAL, 0.3)
        with pytest.raises(KeyboardInterrupt):
            interruptibly(lambda: outcomes.append(released.wait(60)), cost=1e12)
        assert not outcomes
    finally:
        signal.signal(signal.SIGALRM, previous)
        released.set()


def test_large_factorisations_give_the_answers_of_small_ones(monkeypatch):
    X = np.random.default_rng(1).normal(size=(90, 4))
    lattice = r.dist(r.expand_grid(a=range(9), b=range(9)))  # its eigenvalue is double

    def answers():
        scaled = [r.cmdscale(r.dist(X, "manhattan"), k, eig=True) for k in (2, 8)]
        scaled.append(r.cmdscale(r.dist(X[:, :2]), eig=True))  # few enough for Lanczos
        return numbers([scaled, np.asarray(r.dist(r.cmdscale(lattice)))])

    expected = answers()
    monkeypatch.setattr(sys.modules["nprpy._distance.cmdscale"], "block_lanczos", lambda *_: None)
    np.testing.assert_allclose(answers(), expected, atol=1e-9)


def test_votes_counted_in_short_runs_are_the_same(monkeypatch):
    X, classes = np.random.default_rng(1).normal(size=(90, 2)), np.arange(90) % 7

    def answers():
        r.set_seed(1)
        winners = r.knn_cv(X, classes, k=4, prob=True)
        return numbers([winners, r.attr(winners, "prob"), r.runif(1)])

    expected = answers()
    monkeypatch.setattr("nprpy._classify.knn._WORK_BETWEEN_PAUSES", 50)
    np.testing.assert_array_equal(answers(), expected)


DRAW = "import nprpy as r; r.set_seed(1); print(r.sample(10)[0], r.__file__)"


def test_two_processes_may_compile_at_once(tmp_path):
    both = [python(DRAW, NUMBA_CACHE_DIR=str(tmp_path)) for _ in range(2)]
    assert [output(process)[0] for process in both] == ["9", "9"]
    assert list(tmp_path.rglob("*.nbc"))
    assert output(python(DRAW, NUMBA_CACHE_DIR=str(tmp_path)))[0] == "9"


def test_works_where_no_cache_can_be_written(tmp_path):
    # A file in the place of each folder stops even a superuser from writing there.
    package = shutil.copytree(
        ROOT / "nprpy", tmp_path / "nprpy", ignore=shutil.ignore_patterns("__pycache__")
    )
    for module in package.rglob("__init__.py"):
        (module.parent / "__pycache__").touch()
    nowhere = str(package / "__pycache__")
    homes = dict.fromkeys(["HOME", "XDG_CACHE_HOME", "NUMBA_CACHE_DIR"], nowhere)
    assert output(python(DRAW, tmp_path, **homes)) == ["9", str(package / "__init__.py")]
    assert not list(tmp_path.rglob("*.nbc"))


def test_importing_loads_nothing_heavy_and_shadows_no_builtin():
    loaded = output(python("import sys, nprpy; print(*sys.modules)"))
    heavy = {"numba", "matplotlib", "formulaic", "pywt", "sklearn", "scipy.linalg", "scipy.special"}
    assert heavy.intersection(loaded) == set()
    assert set(r.__all__) & {"t", *dir(sys.modules["builtins"])} == set()
