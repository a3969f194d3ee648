"""Time every workload in R, in nprpy and in the fastest Python peer; list the worst ratio first.

The goals bind the statistical methods. Base R's functions and the readers (the family "base") need
only the speed of the plain library call, so they are timed but not judged or averaged.

Needs Rscript (or $RSCRIPT) with jsonlite and the packages that the workloads load. Each time is the
median of warm calls. Memory is the peak that one call adds: the larger of what the language counts
(gc() in R, tracemalloc in Python) and, on Linux, the rise in peak resident size. The first misses
what C code allocates for itself. The second would miss freed pages that the process still holds, so
glibc is made to give those back; that slows R, which therefore runs again to be measured.
"""

import argparse
import contextlib
import ctypes
import io
import json
import os
import platform
import re
import statistics
import subprocess
import sys
import tempfile
import time
import tomllib
import tracemalloc
import warnings
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from nprpy.testing import assert_matches

HERE = Path(__file__).resolve().parent
CLEAR_REFS = Path("/proc/self/clear_refs")
BUDGET_SECONDS = 0.2
MOST_CALLS = 100
#: Answers are compared at this many even steps from their first value to their last.
ANSWER_STEPS = 500

GOAL = 2
OVERALL_GOAL, OVERALL_FLOOR = 20, 11
#: Below this, R's time is mostly the overhead of any call, and the goal does not apply.
SHORTEST_JUDGED = 2e-4
#: The resolution of R's figure for memory.
MEGABYTE_SLACK = 0.2

PRELUDE = "import numpy as np\nimport pandas as pd\nfrom nprpy import *\nset_seed(1)\n"


@dataclass
class Timing:
    name: str
    r: float = np.nan
    ours: float = np.nan
    peer: float = np.nan
    r_megabytes: float = np.nan
    megabytes: float = np.nan
    problem: str = ""

    @property
    def family(self):
        return self.name.partition("/")[0]

    @property
    def is_large(self):
        return "large/" in self.name

    @property
    def worst_ratio(self):
        if self.problem:
            return 0.0
        return np.nanmin([self.r, self.peer if self.is_large else np.nan]) / self.ours

    @property
    def misses(self):
        if self.family == "base":
            return self.problem
        missed = {
            self.problem: bool(self.problem),
            "R": self.r >= SHORTEST_JUDGED and self.r < GOAL * self.ours,
            "peer": self.is_large and self.peer < GOAL * self.ours,
            "memory": self.megabytes > self.r_megabytes + MEGABYTE_SLACK,
        }
        return ", ".join(goal for goal, is_missed in missed.items() if is_missed)

    def row(self):
        figures = (
            *(1e3 * self.r, 1e3 * self.ours, self.r / self.ours, self.peer / self.ours),
            *(self.r_megabytes, self.megabytes),
        )
        cells = (
            "" if np.isnan(x) else f"{x:.0f}" if x >= 100 else f"{x:.3g}"
            for x in np.round(figures, 3)
        )
        return f"| {self.name} | {' | '.join(cells)} | {self.misses} |"


def median_seconds(code, scope):
    times = []
    while len(times) < 2 or (len(times) < MOST_CALLS and sum(times) < BUDGET_SECONDS):
        start = time.perf_counter()
        eval(code, scope)
        times.append(time.perf_counter() - start)
    return statistics.median(times)


def resident_peak(reset=False):
    """The peak resident megabytes since the last reset, or 0 where the system keeps none."""
    if not CLEAR_REFS.exists():
        return 0.0
    if reset:
        CLEAR_REFS.write_text("5")
    return int(re.search(r"VmHWM:\s*(\d+)", CLEAR_REFS.with_name("status").read_text())[1]) / 1024


def peak_megabytes(code, scope):
    if platform.libc_ver()[0] == "glibc":
        ctypes.CDLL(None).malloc_trim(0)
    before = resident_peak(reset=True)
    eval(code, scope)
    resident = resident_peak() - before
    tracemalloc.start()  # in a call of its own, because its records take memory too
    try:
        eval(code, scope)
        return max(tracemalloc.get_traced_memory()[1] / 2**20, resident)
    finally:
        tracemalloc.stop()


def time_python(workload, r_result, with_peer):
    timing = Timing(
        workload["name"], r_result["seconds"], r_megabytes=r_result.get("megabytes", np.nan)
    )
    scope = {}
    exec(PRELUDE + workload.get("py_setup", "") + "\nset_seed(2)", scope)
    code = compile(workload["py"], workload["name"], "eval")
    answer = np.asarray(eval(code, scope), dtype=float).ravel()
    answer = answer[np.arange(ANSWER_STEPS + 1) * (len(answer) - 1) // ANSWER_STEPS]
    assert_matches(answer, np.array(r_result["answer"], dtype=float), workload.get("tol", 1e-6))
    timing.ours = median_seconds(code, scope)
    if "megabytes" in r_result:
        timing.megabytes = peak_megabytes(code, scope)
    if with_peer and "peer" in workload:
        exec(workload.get("peer_setup", ""), scope)
        peer = compile(workload["peer"], workload["name"], "eval")
        eval(peer, scope)
        timing.peer = median_seconds(peer, scope)
    return timing


def measure_in_r(measure, workloads, scratch, **environment):
    """R's result for each workload, by name."""
    job = Path(scratch, "job.json")
    limits = {"budget": BUDGET_SECONDS, "most_calls": MOST_CALLS, "answer_steps": ANSWER_STEPS}
    job.write_text(json.dumps({"measure": measure, "workloads": workloads, **limits}))
    command = [os.environ.get("RSCRIPT", "Rscript"), HERE / "timer.R", job]
    subprocess.run(command, stdout=subprocess.DEVNULL, check=True, env=os.environ | environment)
    return {w["name"]: json.loads(Path(w["folder"], "result.json").read_text()) for w in workloads}


def time_family(workloads, with_peers, with_memory):
    """Both sides run in the same folder, so Python can read the files that R's setup wrote."""
    with tempfile.TemporaryDirectory() as scratch:
        for workload in workloads:
            workload["folder"] = tempfile.mkdtemp(dir=scratch)
            workload.setdefault("r_setup", "")
        large = [w for w in workloads if with_memory and "large/" in w["name"]]
        memory = measure_in_r("memory", large, scratch, MALLOC_TRIM_THRESHOLD_="0") if large else {}
        times = measure_in_r("time", workloads, scratch)
        for workload in workloads:
            with contextlib.chdir(workload["folder"]), contextlib.redirect_stdout(io.StringIO()):
                r_result = times[workload["name"]] | memory.get(workload["name"], {})
                try:
                    if "error" in r_result:
                        raise RuntimeError(f"in R: {r_result['error']}")
                    timing = time_python(workload, r_result, with_peers)
                except Exception as error:
                    timing = Timing(workload["name"], problem=f"{error!r}"[:200])
            yield timing


def mean_ratio(timings):
    ratios = [timing.r / timing.ours for timing in timings if not timing.problem]
    return statistics.geometric_mean(ratios) if ratios else np.nan


def family_row(name, timings):
    small, large = (
        mean_ratio([timing for timing in timings if timing.is_large == size])
        for size in (False, True)
    )
    missed = sum(bool(timing.misses) for timing in timings)
    return f"| {name} | {len(timings)} | {small:.1f} | {large:.1f} | {missed} |"


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("-k", default="", help="only workloads whose FAMILY/SIZE/NAME matches")
    parser.add_argument("--no-peers", action="store_true")
    parser.add_argument("--no-memory", action="store_true")
    options = parser.parse_args()
    warnings.simplefilter("ignore")

    timings = []
    for file in sorted((HERE / "workloads").glob("*.toml")):
        workloads = tomllib.loads(file.read_text(encoding="utf-8"))["workload"]
        named = [w | {"name": f"{file.stem}/{w['name']}"} for w in workloads]
        if chosen := [w for w in named if re.search(options.k, w["name"])]:
            timings += time_family(chosen, not options.no_peers, not options.no_memory)

    print("| workload | R, ms | nprpy, ms | × R | × peer | R, MB | nprpy, MB | missed |")
    print("|---|--:|--:|--:|--:|--:|--:|---|")
    for timing in sorted(timings, key=lambda timing: timing.worst_ratio):
        print(timing.row())

    print("\n| family | workloads | × R, small | × R, large | below a goal |")
    print("|---|--:|--:|--:|--:|")
    judged = [timing for timing in timings if timing.family != "base"]
    for family in dict.fromkeys(timing.family for timing in judged):
        print(family_row(family, [timing for timing in judged if timing.family == family]))
    print(family_row("all", judged))
    mean = mean_ratio(judged)
    print(f"\nThe geometric mean is {mean:.1f} × R; the goal is {OVERALL_GOAL}.")
    sys.exit(int(any(timing.misses for timing in timings) or mean < OVERALL_FLOOR))


if __name__ == "__main__":
    main()
