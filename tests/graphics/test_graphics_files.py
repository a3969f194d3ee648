"""File devices under threads, forks, many pages and failures."""

import gc
import os
import re
import subprocess
import sys
import threading
import tracemalloc
import weakref
from concurrent.futures import ThreadPoolExecutor

import matplotlib.pyplot as plt
import numpy as np
import pytest

import nprpy as r
from nprpy._graphics import spool

Y = [1, 3, 2]


def test_each_thread_writes_its_own_picture(tmp_path):
    def write(i, name, wait=lambda: None):
        r.png(tmp_path / f"{name}{i}.png", 200, 200), wait()
        r.par(col=i + 1), wait()
        r.plot([1, i, 3], main=r.tex(f"$x^{i}$")), wait()
        r.lines([3, i, 1]), wait()
        r.dev_off()

    together = threading.Barrier(4, timeout=60)
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(lambda i: write(i, "thread", together.wait), range(4)))
    for i in range(4):
        write(i, "alone")
        assert (tmp_path / f"thread{i}.png").read_bytes() == (
            tmp_path / f"alone{i}.png"
        ).read_bytes()
    assert not plt.get_fignums()


def test_a_thread_without_a_file_draws_on_the_main_threads(tmp_path):
    r.pdf(tmp_path / "a.pdf")
    with ThreadPoolExecutor(3) as pool:
        list(pool.map(r.plot, [Y] * 3))
    r.dev_off()
    assert (tmp_path / "a.pdf").read_bytes().count(b"/MediaBox") == 3


@pytest.mark.parametrize(
    ("device", "name"), [(r.pdf, "a"), (r.postscript, "a"), (r.png, "a%d"), (r.svg, "a")]
)
def test_a_finished_page_is_let_go(tmp_path, device, name):
    device(tmp_path / name), r.plot(Y)
    ax = plt.gca()
    page = weakref.ref(ax.figure)
    r.plot(Y)
    with pytest.raises(ValueError, match="finished page"):
        r.lines(Y, ax=ax)
    del ax
    gc.collect()
    assert page() is None
    assert not list(tmp_path.iterdir())
    r.dev_off()


@pytest.mark.parametrize("early", [True, False])
def test_a_pdf_holds_every_image_whenever_it_is_written(tmp_path, monkeypatch, early):
    if not early:
        monkeypatch.setattr(spool, "_image_holder", lambda document: None)
    r.pdf(tmp_path / "a.pdf", 3, 3)
    for _ in range(3):
        r.image(np.eye(3), useRaster=True)
    r.dev_off()
    content = (tmp_path / "a.pdf").read_bytes()
    objects = re.findall(rb"/I\d (\d+) 0 R", content)
    assert len(objects) == 3
    assert all(content.count(b"\n%s 0 obj" % number) == 1 for number in objects)


def test_a_pdf_keeps_no_image_in_memory(tmp_path):
    def held_after(pages):
        for _ in range(pages):
            r.image(np.eye(3), useRaster=True)
        gc.collect()
        return tracemalloc.get_traced_memory()[0]

    r.pdf(tmp_path / "a.pdf")
    tracemalloc.start()
    try:
        first, later = held_after(2), held_after(2)
    finally:
        tracemalloc.stop()
    r.dev_off()
    assert later - first < 2e6  # one image is 4 MB


@pytest.mark.parametrize("finish", [r.dev_off, lambda: r.plot(Y)])
def test_a_page_that_cannot_be_rendered_leaves_the_old_file(tmp_path, finish):
    (file := tmp_path / "a.pdf").write_bytes(b"precious")
    r.pdf(file), r.plot(Y), r.plot(Y), plt.text(1, 1, r"$\nonsense$")
    with pytest.raises(ValueError, match="nonsense"):
        finish()
    with pytest.raises(ValueError, match="no device is open"):
        r.dev_off()
    assert (file.read_bytes(), list(tmp_path.iterdir())) == (b"precious", [file])


def test_a_failed_write_can_be_tried_again(tmp_path, monkeypatch):
    def full_disk(path, content):
        raise OSError("no space")

    r.pdf(tmp_path / "a.pdf"), r.plot(Y), r.plot(Y)
    with monkeypatch.context() as patched:
        patched.setattr(spool, "_replace", full_disk)
        with pytest.raises(OSError, match="no space"):
            r.dev_off()
    with pytest.raises(ValueError, match=r"dev_off\(\) again"):
        r.plot(Y)
    r.dev_off()
    assert (tmp_path / "a.pdf").read_bytes().count(b"/MediaBox") == 2


@pytest.mark.slow
@pytest.mark.skipif(not hasattr(os, "fork"), reason="needs fork")
def test_a_forked_child_cannot_spoil_its_parents_file(tmp_path):
    script = """if True:
        import os
        from nprpy import *
        pdf("a.pdf"); plot([1]); plot([2])
        if not os.fork():
            plot([3])
        os.wait(); dev_off()"""
    done = subprocess.run([sys.executable, "-c", script], cwd=tmp_path, capture_output=True)
    assert (done.returncode, b"belongs to the process" in done.stderr) == (0, True)
    assert (tmp_path / "a.pdf").read_bytes().count(b"/MediaBox") == 2
