"""Settings shared by the tests, the docstring examples and the manual's examples."""

import functools
import inspect
import os
import sys
from pathlib import Path

import pytest
from hypothesis import settings
from threadpoolctl import threadpool_limits

import nprpy
from nprpy._core import kernel
from nprpy.testing import load

os.environ["MPLBACKEND"] = "Agg"
# Workers already fill the cores, and BLAS's threads would spin beside them. The variable reaches
# child processes and SciPy's copy, which loads later.
os.environ["OPENBLAS_NUM_THREADS"] = "1"
threadpool_limits(1, "blas")

# A kernel that compiles only by falling back on plain numba fails its tests.
del kernel.MODES[1:]

# Seeded, so a failure repeats; no deadline, because a first call may compile.
settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=25, database=None)
settings.load_profile("seeded")


@pytest.hookimpl(wrapper=True)
def pytest_collection():
    """Let doctest find each example in its own file, though public functions claim ``nprpy``."""
    functions = [value for value in vars(nprpy).values() if inspect.isfunction(value)]
    with pytest.MonkeyPatch.context() as patch:
        for function in functions:
            patch.setattr(function, "__module__", inspect.unwrap(function).__globals__["__name__"])
        return (yield)


@pytest.fixture(autouse=True)
def _close_figures():
    yield
    if pyplot := sys.modules.get("matplotlib.pyplot"):
        pyplot.close("all")


@pytest.fixture(scope="session")
def r_output():
    """R's stored values for a script of compat_fixtures/, named as "FAMILY/NAME"."""
    return functools.cache(lambda name: load(Path(__file__).parent / f"compat_fixtures/{name}.R"))
