"""Nothing that befalls the cache or numba's internals changes what a kernel returns."""

import os
import subprocess
import sys

import numpy as np
import pytest

from nprpy._core import compiler
from nprpy._core import kernel as kernels
from nprpy._core.kernel import kernel

JOB = """
import multiprocessing, threading, time
from nprpy._core import kernel as kernels
from nprpy._core.kernel import kernel

@kernel(inner=True)
def double(x):
    return 2 * x

@kernel
def outer(x):
    return double(x) + 1

@kernel
def other(x):
    return x - 1

def report(x=1):
    total, mode = outer(x), outer.kernel._mode
    print(total, mode, len(outer.kernel._built[mode].stats.cache_hits))
"""
posix = pytest.mark.skipif(os.name != "posix", reason="needs fork and resource limits")


@pytest.fixture
def run(tmp_path):
    (tmp_path / "job.py").write_text(JOB)
    paths = {"PYTHONPATH": os.pathsep.join([str(tmp_path), *sys.path])}
    environment = os.environ | paths | {"NUMBA_CACHE_DIR": str(tmp_path / "cache")}

    def run(code, **variables):
        command = [sys.executable, "-B", "-c", f"from job import *\n{code}"]
        printed = subprocess.check_output(command, env=environment | variables, timeout=120)
        return printed.decode().strip()

    return run


@pytest.mark.slow
@pytest.mark.parametrize(("suffix", "share"), [("nbi", 0.5), ("nbi", 0), ("nbc", 0.5)])
def test_a_truncated_cache_is_rebuilt(run, tmp_path, suffix, share):
    run("report()")
    for file in tmp_path.rglob(f"*.{suffix}"):
        os.truncate(file, int(share * file.stat().st_size))
    assert run("report()") == "3 tuned 0"
    assert run("report()") == "3 tuned 1"


@posix
@pytest.mark.slow
def test_a_full_disk_is_harmless_then_and_later(run, tmp_path):
    run("report()")
    for index in tmp_path.rglob("*.nbi"):
        index.unlink()
    # There is space for a new index, which then points at the old code, for integers.
    limit = "import resource; resource.setrlimit(resource.RLIMIT_FSIZE, (2000, 2000))\n"
    assert run(limit + "report(0.25)") == "1.5 tuned 0"
    assert list(tmp_path.rglob("*.nbi"))
    assert run("report(0.25)") == "1.5 tuned 0"


@posix
@pytest.mark.slow
def test_a_child_forked_during_a_compilation_can_compile(run):
    code = """
from numba.core import event
started = threading.Event()
class Linger(event.Listener):
    def on_start(self, _):
        if not started.is_set():
            started.set()
            time.sleep(1)
    def on_end(self, _): pass
event.register("numba:compile", Linger())
threading.Thread(target=outer, args=(1,)).start()
started.wait()
child = multiprocessing.get_context("fork").Process(target=other, args=(1,), daemon=True)
child.start()
child.join(60)
print(child.exitcode)
"""
    assert run(code) == "0"


@pytest.mark.slow
def test_kernels_run_uncompiled(run):
    assert run("print(outer(1))", NUMBA_DISABLE_JIT="1") == "3"


@pytest.mark.slow
def test_without_numbas_internals_the_cache_still_serves_and_cannot_fail(run, tmp_path):
    code = "import sys; sys.modules['nprpy._core.compiler'] = None; report()"
    assert [run(code), run(code)] == ["3 cached 0", "3 cached 1"]
    for file in tmp_path.rglob("*.nbi"):
        os.truncate(file, 0)
    assert run(code) == "3 uncached 0"


def count_then_refuse(calls):
    calls[0] += 1
    if calls[0] > 1:
        raise ValueError("refused")


def test_an_unknown_option_falls_back_but_a_kernels_own_error_does_not(monkeypatch):
    tuned = compiler.tuned_njit
    monkeypatch.setattr(kernels, "MODES", ["tuned", "uncached", "cached"])
    monkeypatch.setattr(compiler, "tuned_njit", lambda f, o, *rest: tuned(f, o | {"x": 1}, *rest))
    compiled, calls = kernel(count_then_refuse), np.zeros(1)
    compiled(calls)
    with pytest.raises(ValueError, match="refused"):
        compiled(calls)
    assert (compiled.kernel._mode, calls[0]) == ("uncached", 2)
