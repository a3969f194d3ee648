"""Run the original in R, compare the port with it, and make that comparison a test."""

import os
import re
import shutil
import tempfile
from pathlib import Path
from typing import NamedTuple

from nprpy.port.passes import Port, formatted
from nprpy.port.running import SEED
from nprpy.testing import assert_matches, record

_TOLERANCE = 1e-6
#: An SVM's solver stops early, in R too.
_SVM_TOLERANCE = 1e-3

_DRIVER = f"""
set.seed({SEED})
source(".original.R", encoding = "UTF-8")
local(envir = new.env(parent = baseenv()), {{
  holds_data <- function(v) {{
    if (!length(v)) return(FALSE)
    if (!is.list(v)) return(is.atomic(v) && !is.complex(v))
    is_plain <- !is.object(v) || is.data.frame(v)
    is_plain && !anyDuplicated(names(v)) && all(nzchar(names(v))) && all(vapply(v, holds_data, NA))
  }}
  spread <- function(v) {{
    if (!is.data.frame(v) || !any(vapply(v, is.matrix, NA))) return(v)
    do.call(data.frame, c(v, check.names = FALSE))
  }}
  variables <- setdiff(ls(globalenv(), all.names = TRUE), ".Random.seed")
  Filter(holds_data, lapply(mget(variables, globalenv()), spread))
}})
"""

_TEST = '''"""The port gives the values that R gave for the original. This needs no R."""

{imports}
import shutil
from pathlib import Path

import matplotlib
import numpy as np

from nprpy import set_seed
from nprpy.testing import assert_matches, load

HERE = Path(__file__).parent
# The files that the port reads, under ROOT.
ROOT = HERE / {root!r}
DATA = {data!r}
# The variables that count from 0 in the port, and from 1 in R.
FROM_ZERO = {from_zero!r}


def test_port_matches_r(tmp_path, monkeypatch):
    # The port runs on a copy of its data, so that what it writes overwrites nothing.
    for name in DATA:
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        shutil.copyfile(ROOT / name, tmp_path / name)
    for name in {folders!r}:
        (tmp_path / name).mkdir(parents=True, exist_ok=True)
    monkeypatch.chdir(tmp_path / {start!r})
    matplotlib.use("agg")
    set_seed({seed}, sample_kind="Rejection")
    {run}
    for name in FROM_ZERO:
        values[name] = np.add(values[name], 1)
    assert_matches(values, load(HERE / {recording!r}), tol={tolerance!r})
'''
_RUN_SCRIPT = "values = runpy.run_path(str(HERE / {!r}))"
_RUN_NOTEBOOK = """values = {{}}
    for cell in json.loads((HERE / {!r}).read_bytes())["cells"]:
        if cell["cell_type"] == "code":
            exec("".join(cell["source"]), values)"""


class Check(NamedTuple):
    """What R showed, and the two files that keep it."""

    versions: dict[str, str]
    compared: int
    tolerance: float
    problems: list[str]
    recording: str
    test: str


class _Layout(NamedTuple):
    """The part of the user's folders that a script needs. All else is relative to `root`."""

    root: Path
    start: str
    folders: list[str]
    data: list[str]


def companions(out: Path) -> tuple[Path, Path]:
    """The test and the recording for a port."""
    name = "test_" + re.sub(r"\W", "_", out.stem)
    return out.with_name(f"{name}.py"), out.with_name(f"{name}.json")


def obstacle(port: Port) -> str | None:
    """Why it is not safe to give the script to R."""
    if port.refusals:
        return "not every line is ported"
    outside = [path for path in port.written if path.anchor or ".." in path.parts]
    return f"the script writes {min(outside)}, outside a copy of its folder" if outside else None


def check(source: str, port: Port, out: Path) -> Check:
    """Run `source` in R, in a copy of what it reads from the current folder."""
    layout = _layout(source, port)
    with tempfile.TemporaryDirectory() as scratch:
        for name in layout.folders:
            Path(scratch, name).mkdir(parents=True, exist_ok=True)
        for name in layout.data:
            Path(scratch, name).parent.mkdir(parents=True, exist_ok=True)
            shutil.copyfile(layout.root / name, Path(scratch, name))
        driver = Path(scratch, layout.start, ".driver.R")
        driver.write_text(_DRIVER, encoding="utf-8")
        driver.with_name(".original.R").write_text(source + "\n", encoding="utf-8")
        try:
            values = record(driver)
        except RuntimeError as error:
            raise ValueError("R stops on it:" + str(error).partition(".driver.R:")[2]) from None
        recording = driver.with_suffix(".json").read_text(encoding="utf-8")
    if not values:
        raise ValueError("no variable holds numbers or text, so there is nothing to compare with R")
    tolerance = _SVM_TOLERANCE if "svm" in port.differences else _TOLERANCE
    problems = []
    for name, value in values.items():
        try:
            assert_matches(port.scope, {name: value}, tolerance)
        except AssertionError as error:
            problems.append(str(error).partition("\n")[0])
    test = _test(layout, out, tolerance, port.from_zero)
    return Check(values.versions, len(values), tolerance, problems, recording, test)


def _layout(source: str, port: Port) -> _Layout:
    words = set(re.findall(r"[\w.-]+", source))
    sets = [path for path in Path("data").glob("*.[rR][dD][aA]*") if path.stem in words]
    # A file that is named by its whole path is read where it is.
    data = [os.path.abspath(path) for path in (*port.read, *sets) if not path.anchor]
    folders = [os.path.abspath(path.parent) for path in port.written | {Path()}]
    root = Path(os.path.commonpath([*folders, *data]))

    def under_root(paths: list[str]) -> list[str]:
        return sorted({Path(path).relative_to(root).as_posix() for path in paths})

    return _Layout(root, under_root([os.getcwd()])[0], under_root(folders), under_root(data))


def _test(layout: _Layout, out: Path, tolerance: float, from_zero: list[str]) -> str:
    is_notebook = out.suffix.lower() == ".ipynb"
    text = _TEST.format(
        imports="import json" if is_notebook else "import runpy",
        root=Path(os.path.relpath(layout.root, out.parent.resolve())).as_posix(),
        data=layout.data,
        folders=layout.folders,
        start=layout.start,
        seed=SEED,
        from_zero=from_zero,
        run=(_RUN_NOTEBOOK if is_notebook else _RUN_SCRIPT).format(out.name),
        recording=companions(out)[1].name,
        tolerance=tolerance,
    )
    return formatted(text)
