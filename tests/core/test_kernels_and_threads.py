import os
import subprocess
import sys
import threading

import numpy as np
import pytest

from nprpy._core.kernel import kernel
from nprpy._core.threads import map_blocks, map_tasks, thread_count


@pytest.mark.slow
def test_a_changed_callee_is_compiled_again(tmp_path):
    header = "from nprpy._core.kernel import kernel\n"
    (tmp_path / "caller.py").write_text(
        header + "from callee import inner\n@kernel\ndef outer():\n    return inner()\n"
    )
    command = [sys.executable, "-B", "-c", "import caller; print(caller.outer())"]
    environment = os.environ | {"PYTHONPATH": os.pathsep.join([str(tmp_path), *sys.path])}
    for value in (1, 2):
        (tmp_path / "callee.py").write_text(header + f"@kernel\ndef inner():\n    return {value}\n")
        assert int(subprocess.check_output(command, env=environment)) == value


@kernel
def _halve_and_shift(values, shift):
    for i in range(len(values)):
        values[i] = values[i] // 2 + shift
    return values[0] + shift


def test_an_operator_follows_the_types_of_each_compilation():
    whole, real = np.array([2**53 + 3]), np.array([5.0])
    assert _halve_and_shift(whole, 2**52) == 2**53 + 2**52 + 1
    assert _halve_and_shift(real, 0.25) == 2.5
    assert (whole[0], real[0]) == (2**53 + 1, 2.25)


def test_blocks_cover_the_items_whatever_the_thread_count(monkeypatch):
    shared = map_blocks(range, 100_000, cost_each=50)
    monkeypatch.setenv("OMP_NUM_THREADS", "1")
    assert thread_count() == 1
    assert map_blocks(range, 100_000, cost_each=50) == shared
    assert len(shared) > 1
    assert [i for block in shared for i in block] == list(range(100_000))


@pytest.mark.skipif(thread_count() < 2, reason="needs two cores")
def test_tasks_run_side_by_side_and_may_nest():
    barrier = threading.Barrier(2, timeout=60)

    def task(i):
        barrier.wait()
        return sum(map_tasks(abs, [i, -i], cost=1e9))

    assert map_tasks(task, [1, 2], cost=1e9) == [2, 4]


@pytest.mark.skipif(thread_count() < 2, reason="needs two cores")
def test_an_error_in_a_helper_thread_reaches_the_caller_and_the_helper_lives_on():
    barrier = threading.Barrier(2, timeout=60)

    def fail_unless_main(_):
        barrier.wait()
        if threading.current_thread() is not threading.main_thread():
            raise LookupError

    for _ in range(2):
        with pytest.raises(LookupError):
            map_tasks(fail_unless_main, [1, 2], cost=1e9)


def test_an_error_in_any_task_reaches_the_caller():
    with pytest.raises(ZeroDivisionError):
        map_tasks(lambda i: 1 / i, [3, 2, 1, 0], cost=1e9)
