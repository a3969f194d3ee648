import psutil
import pytest

from nprpy._core import limits, threads


def test_a_containers_quota_lowers_the_memory_limit(tmp_path, monkeypatch):
    monkeypatch.setattr(limits, "_QUOTA_FILES", [quota := tmp_path / "memory.max"])
    unlimited = limits.memory_limit()
    quota.write_text("max\n")
    assert limits.memory_limit() == unlimited
    quota.write_text("200000000\n")
    with pytest.raises(ValueError, match=r"limit on this machine is 0\.1 GB"):
        limits.require_memory(2e7, "it", "ask for less")


def test_windows_has_the_memory_of_its_machine(monkeypatch):
    total = psutil.virtual_memory().total
    monkeypatch.setattr(limits, "_QUOTA_FILES", [])
    monkeypatch.setattr(limits.sys, "platform", "win32")
    assert limits.memory_limit() == total // 2


def test_threads_keep_to_the_cores_that_joblib_counts(monkeypatch, request):
    monkeypatch.delenv("OMP_NUM_THREADS", raising=False)
    monkeypatch.setattr("joblib.cpu_count", lambda: 3)
    threads._cores.cache_clear()
    request.addfinalizer(threads._cores.cache_clear)
    assert threads.thread_count() == 3
