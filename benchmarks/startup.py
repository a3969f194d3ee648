"""What starting nprpy costs: the import, a short script, and with --cold each first call.

The unit is a process that only imports NumPy and pandas.
"""

import argparse
import compileall
import os
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
RUNS = 9

# The tutorial's analysis of the WMAP spectrum, on a simulated table of the same size.
TABLE = """
import numpy as np
ell = np.arange(2, 901)
power = 3000 + 2500 * np.sin(ell / 90) + np.random.default_rng(1).normal(0, 900, len(ell))
np.savetxt("wmap.dat", np.column_stack([ell, power]), header="ell Cl", comments="")
"""
SCRIPT = """
from nprpy import *
wmap = read_table("wmap.dat", header=True)
x, y = wmap.ell[:700], wmap.Cl[:700]
scores = gcvplot("y ~ x", alpha=cbind(0, 1.2 ** (seq(30) - 30) * 1400), deg=1)
fit = locfit("y ~ x", alpha=scores.alpha[which_min(scores.values)], deg=1)
half = kappa0(fit).crit_val * (rv(fit) * predict(fit, where="data", what="vari")) ** 0.5
band = fitted(fit) - half, fitted(fit) + half
"""
FIRST_CALL = """
import sys
from numba.core import event
import nprpy
from tests.contracts.cases import CASES, inputs, sample
with event.install_timer("numba:compile", print):
    CASES[sys.argv[1]][0](**inputs(sys.argv[1], sample()))
"""


def seconds(code, folder):
    start = time.perf_counter()
    subprocess.run([sys.executable, "-c", code], cwd=folder, check=True)
    return time.perf_counter() - start


def warm():
    compileall.compile_dir(ROOT / "nprpy", quiet=1)  # as installing does
    programs = {
        "unit": "import numpy, pandas",
        "import nprpy": "import nprpy",
        "WMAP script": SCRIPT,
    }
    with tempfile.TemporaryDirectory() as folder:
        seconds(TABLE + SCRIPT, folder)
        runs = [[seconds(code, folder) for code in programs.values()] for _ in range(RUNS)]
    medians = [statistics.median(times) for times in zip(*runs, strict=True)]
    for name, median in zip(programs, medians, strict=True):
        print(f"{name:24} {median:5.2f} s {median / medians[0]:5.2f} units")


def cold(names):
    sys.path.insert(0, str(ROOT))
    from tests.contracts.cases import CASES

    for name in names or CASES:
        with tempfile.TemporaryDirectory() as cache:
            command = [sys.executable, "-W", "ignore", "-c", FIRST_CALL, name]
            printed = subprocess.check_output(
                command, cwd=ROOT, env=os.environ | {"NUMBA_CACHE_DIR": cache}
            )
        print(f"{name:24} {float(printed or 0):5.1f} s compiling", flush=True)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--cold", nargs="*", metavar="METHOD", help="time compilation instead")
    options = parser.parse_args()
    warm() if options.cold is None else cold(options.cold)
