"""`python -m nprpy.port`, as the user meets it."""

import functools
import inspect
import json
import os
import runpy
import signal
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import nbformat
import numpy as np
import pytest

import nprpy
import nprpy.port
from nprpy.port import running
from nprpy.port.__main__ import main
from nprpy.port.running import FILE_ARGUMENTS
from nprpy.port.translate import rules

ROOT = Path(__file__).parents[2]
TABLE = "x,y\n1,2\n2,4.5\n3,5\n"
posix_only = pytest.mark.skipif(os.name != "posix", reason="needs signals, links or #!")


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    (work := tmp_path / "work").mkdir()
    (scratch := tmp_path / "scratch").mkdir()
    monkeypatch.chdir(work)
    monkeypatch.setattr(tempfile, "tempdir", str(scratch))
    yield work
    assert list(scratch.iterdir()) == []


@pytest.fixture
def command(capsys):
    """Port some code; give the status, and all that was printed."""

    def run(code, *options, name="a.R"):
        if code is not None:
            Path(name).write_bytes(code if isinstance(code, bytes) else code.encode())
        status = 0
        try:
            main([name, *options])
        except SystemExit as stop:
            status = stop.code
        printed = "".join(capsys.readouterr())
        return (1, printed + status) if isinstance(status, str) else (status, printed)

    return run


def files():
    return sorted(path.as_posix() for path in Path().rglob("*") if path.is_file())


def test_it_says_that_it_runs_the_script_and_what_it_checked(command):
    status, printed = command("x <- c(5, 6, 7)\nf <- function(v) v[2]\ny <- f(x)  # second\n")
    assert status == 0
    assert printed.splitlines() == [
        "Porting runs a.R twice, and keeps none of its files.",
        "Wrote a.py. Checked on these data, in two forms, which agree on 2 variables.",
    ]
    assert runpy.run_path("a.py")["y"] == 6
    assert "# second" in Path("a.py").read_text()


def test_no_run_needs_no_data(command):
    code = 'd <- read.csv("d.csv")\ns <- sum(d$y)\n'
    status, printed = command(code)
    assert (status, "--no-run" in printed) == (1, True)
    status, printed = command(code, "--no-run", "--out", "a.py")
    assert (status, "not checked" in printed, "twice" in printed) == (0, True, False)
    Path("d.csv").write_text(TABLE)
    assert runpy.run_path("a.py")["s"] == 11.5


def test_only_out_replaces_a_file(command):
    Path("a.py").write_text("mine")
    assert command("x <- 1") == (1, "a.R: a.py exists; to replace it, pass --out a.py")
    assert Path("a.py").read_text() == "mine"
    assert command("x <- 1", "--out", "a.py")[0] == 0
    assert runpy.run_path("a.py")["x"] == 1
    assert files() == ["a.R", "a.py"]


@posix_only
@pytest.mark.parametrize("out", ["a.R", "link.py", "d.csv", "absent/a.py"])
def test_a_bad_out_is_refused_before_the_run(command, out):
    Path("link.py").symlink_to("a.R")
    status, printed = command("x <- 1", "--out", out)
    assert (status, len(printed.splitlines())) == (1, 1)
    assert Path("a.R").read_text() == "x <- 1"
    assert files() == ["a.R", "link.py"]


@pytest.mark.parametrize("stem", ["random", "nprpy", "numpy"])
def test_the_default_name_hides_no_module(command, stem):
    assert command("x <- 1", name=f"{stem}.R")[0] == 0
    assert files() == [f"{stem}.R", f"{stem}_port.py"]


def test_the_scripts_name_stays_text(command):
    name = 'a""" \\N\'.R' if os.name == "posix" else "a'.R"
    command("x <- 1", "--out", "b.py", name=name)
    assert name in runpy.run_path("b.py")["__doc__"]


def test_refusals_are_listed_and_the_rest_is_ported(command):
    status, printed = command('x <- rpart(1)\ny <- x + 1\nsystem("ls")\nx <- 2\nz <- x\n')
    assert status == 1
    assert "line 1: nprpy has no rpart()" in printed
    assert "line 3: system() reaches the shell" in printed
    assert "agree on 2 variables" in printed
    assert Path("a.py").read_text().count("# Unchecked") == 1


def test_a_line_that_draws_and_then_stops_spoils_no_other(command):
    printed = command('x <- runif(3) + "a"\ny <- runif(1)')[1]
    assert ("line 1:" in printed, "line 2:" in printed) == (True, False)


def test_deliberate_differences_are_named(command):
    printed = command("h <- bw.SJ(faithful$waiting)", "--no-run")[1]
    assert f"bw.SJ() {rules.DIFFERENCES['bw.SJ']}" in printed


def test_a_wrong_idiom_is_caught(command, monkeypatch):
    monkeypatch.setitem(rules.IN_NUMPY, ("cumsum", 1), "{np}.cumprod({0})")
    code = "fit <- smooth.spline(1:6, cumsum(c(1, 3, 2, 5, 4, 2)), df = 3)\nn <- 1"
    status, printed = command(code)
    assert status == 1
    assert "line 1: the two forms of the port differ in 'fit'" in printed
    assert "agree on 1 variable." in printed


def test_fits_are_compared_by_what_they_predict():
    x = np.linspace(0, 1, 30)
    first, same, other = (nprpy.tree("y ~ x", {"x": x, "y": y}) for y in (x, x, x**2))
    assert running._agree(first, same)
    assert not running._agree(first, other)


def test_written_files_stay_out_of_the_folder(command, tmp_path):
    Path("d.csv").write_text(TABLE)
    code = f"""
        d <- read.csv("d.csv")
        d$y <- d$y * 2
        write.csv(d, "d.csv", row.names = FALSE)
        stopifnot(sum(read.csv("./d.csv")$y) == 23)
        writeLines("a", "{tmp_path.as_posix()}/far.txt")
        done <- lapply(c("p.txt", "q.txt"), function(name) writeLines("a", con = name))
        pdf(); plot(1:3); dev.off()
        png(); plot(1:3); plot(1:3)
    """
    status, printed = command(code)
    assert status == 0, printed
    assert files() == ["a.R", "a.py", "d.csv"]
    assert Path("d.csv").read_text() == TABLE
    assert not (tmp_path / "far.txt").exists()
    assert "Rplots.pdf" in printed


def test_a_formula_writes_no_file(command):
    assert command('fit <- lm(dist ~ pdf("z.pdf"), cars)')[0] == 1
    assert files() == ["a.R", "a.py"]


@pytest.mark.parametrize("module", [nprpy, nprpy.port])
def test_every_function_that_takes_a_file_is_diverted(module):
    functions = {name: f for name in module.__all__ if inspect.isfunction(f := vars(module)[name])}
    words = {"file", "filename", "con"}
    takers = {name for name, f in functions.items() if words & {*inspect.signature(f).parameters}}
    assert takers - {"load"} <= FILE_ARGUMENTS.keys()  # a script's load() is refused


def test_data_are_found_from_the_current_folder(command):
    Path("code").mkdir()
    Path("d.csv").write_text(TABLE)
    assert command('d <- read.csv("d.csv")', name="code/a.R")[0] == 0
    assert files() == ["code/a.R", "code/a.py", "d.csv"]


@pytest.mark.slow
@posix_only
def test_ctrl_c_leaves_nothing(tmp_path):
    Path("a.R").write_text('pdf(); plot(1:3); writeLines("a", "b.txt"); repeat print(1)')
    scratch = tmp_path / "scratch"
    with subprocess.Popen(
        [sys.executable, "-m", "nprpy.port", "a.R"],
        env=os.environ | {"TMPDIR": str(scratch), "PYTHONPATH": str(ROOT)},
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        text=True,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.default_int_handler),
    ) as child:
        while child.poll() is None and not list(scratch.glob("*/*b.txt")):
            time.sleep(0.05)
        child.send_signal(signal.SIGINT)
        errors = child.communicate()[1]
    assert (child.returncode, len(errors.splitlines())) == (130, 1)
    assert files() == ["a.R"]


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("x <- 1\ny <- (2 +\n", "line 2: a closing ')' is missing"),
        ("x <- 1\ny <- 2 3", "line 2: unexpected '3'"),
        ("import numpy as np\nx = np.pi\n", "this is Python, not R"),
        (b"\x89PNG\r\n\x1a\n\0\0", "binary"),
        ("x <- 1".encode("utf-16"), "UTF-16"),
        ("x <- 1\n# café".encode("latin-1"), "line 2: this is not UTF-8"),
        ("# nothing\n", "no R code"),
        ("x <- " + "(" * 51 + "1" + ")" * 51, "line 1: brackets are nested past the limit of 50"),
        ("x <- " + "-" * 200 + "1", "line 1: expressions are nested past the limit of 150"),
        ("x <- 1\n" * 150_000, "limit of 1,000,000 characters"),
        (None, "No such file"),
    ],
    ids=lambda value: repr(value)[:20],
)
def test_bad_input_gets_one_line(command, content, cause):
    status, printed = command(content)
    assert (status, len(printed.splitlines())) == (1, 1)
    assert cause in printed
    assert not Path("a.py").exists()


@pytest.mark.parametrize("opening", ["for (i in 1:1) " * 30, "if (x) " * 110, "function() " * 140])
def test_nesting_past_pythons_limit_names_its_line(command, opening, request):
    # Python's default, which a library that other tests import may have raised.
    request.addfinalizer(functools.partial(sys.setrecursionlimit, sys.getrecursionlimit()))
    sys.setrecursionlimit(1000)
    status, printed = command(f"x <- TRUE\n{opening} x")
    assert status == 1
    assert "line 2: this is nested past Python's limit" in printed


def test_a_byte_order_mark_and_other_line_ends(command):
    assert command("\ufeffx <- 1\r\ny <- 'é'\r\n")[0] == 0
    assert runpy.run_path("a.py")["y"] == "é"


DOCUMENT = """---
title: "Doses"
---

```{r setup, include=FALSE}
knitr::opts_chunk$set(echo = TRUE)
```

# The *data*, with `r x[1]`

```{r first-chunk, fig.cap="a, eval=FALSE"}
x <- c(5, 6, 7)
# kept in its chunk
```

```{r, eval=F}
install.packages("a") not R at all
```

```{python}
x = 0
```

```{r}
#| eval: false
x <- 0
```

1. In a list:

   ```{r}
   y <- x[2]
   ```

The end.
"""


def cells_of(path):
    notebook = nbformat.read(path, as_version=4)
    nbformat.validate(notebook)
    return [(cell.cell_type, cell.source) for cell in notebook.cells]


@pytest.mark.parametrize("name", ["a.Rmd", "a.qmd"])
def test_a_document_becomes_a_notebook(command, name):
    status, printed = command(DOCUMENT, name=name)
    assert (status, "within the prose" in printed) == (0, True)
    front, imports, setup, title, first, middle, second, end = cells_of("a.ipynb")
    assert front == ("raw", '---\ntitle: "Doses"\n---')
    assert setup == ("code", "# knitr::opts_chunk$set(echo = TRUE)")
    assert title == ("markdown", "# The *data*, with `r x[1]`")
    assert first[1].endswith("\n# kept in its chunk")
    assert middle[0] == "markdown"
    assert all(text in middle[1] for text in ("not R at all", "```python\nx = 0", "x <- 0"))
    assert end == ("markdown", "The end.")
    exec("\n".join(text for _, text in (imports, first, second)), values := {})
    assert values["y"] == 6


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [
        ("x[2]", "rpart(x)", "line 32: nprpy has no rpart()"),
        ("x[2]", "x[2", "line 32: a closing ']' is missing"),
        ("eval=F}", "eval=n > 1}", "line 16: the option 'eval'"),
        ("eval=F}", "child='b.Rmd'}", "line 16: the option 'child'"),
        ("   ```\n", "", "line 31: this chunk is never closed"),
    ],
)
def test_a_documents_faults_have_its_line_numbers(command, old, new, cause):
    status, printed = command(DOCUMENT.replace(old, new), name="a.Rmd")
    assert (status, cause in printed) == (1, True), printed


@pytest.mark.parametrize(
    "start",
    ["---\nexecute:\n  eval: false\n---", "```{r}\nknitr::opts_chunk$set(\n eval = FALSE)\n```"],
)
def test_a_document_may_switch_its_chunks_off(command, start):
    text = start + "\n```{r}\nstop('run')\n```\n```{r eval=TRUE}\nx <- 1\n```\n"
    assert command(text, name="a.qmd")[0] == 0
    assert cells_of("a.ipynb")[-1] == ("code", "x = 1")


def test_a_document_finds_its_data_beside_it(command):
    Path("paper").mkdir()
    Path("paper/d.csv").write_text(TABLE)
    assert command('```{r}\nd <- read.csv("d.csv")\n```', name="paper/a.Rmd")[0] == 0


CHECKED = 'd <- read.csv("../d.csv")\ny.sum <- sum(d$y)\nu <- runif(1)\nwrite.csv(d, "mine.csv")\n'
CHECKED += "first <- which.max(c(2, 1)); d$y[first]\n"


@pytest.fixture
def stand_in(tmp_path, monkeypatch):
    """An Rscript that stores given numbers, after it reads and writes as `CHECKED` does."""

    def install(**numbers):
        fields = {name: {"shape": [1], "numbers": [value]} for name, value in numbers.items()}
        stored = json.dumps({"format": 1, "versions": {"R": "4.4.3"}, "values": {"fields": fields}})
        program = tmp_path / "Rscript"
        program.write_text(
            f"#!/bin/sh\ntouch '{tmp_path}/ran'\ncp ../d.csv mine.csv && echo '{stored}' > \"$3\"\n"
        )
        program.chmod(0o755)
        monkeypatch.setenv("RSCRIPT", str(program))

    (tmp_path / "d.csv").write_text(TABLE)
    return install


@posix_only
@pytest.mark.parametrize("name", ["a.R", "a.Rmd"])
def test_check_writes_a_test_that_needs_no_r(command, stand_in, monkeypatch, tmp_path, name):
    stand_in(**{"y.sum": 11.5, "u": 0.2655086631421, "first": 1})
    Path("mine.csv").write_text("mine")
    code = CHECKED if name == "a.R" else f"```{{r}}\n{CHECKED}```"
    status, printed = command(code, "--check", name=name)
    assert (status, "agrees on 3 of 3 variables" in printed) == (0, True), printed
    test = runpy.run_path(str(Path("test_a.py").absolute()))["test_port_matches_r"]
    (tmp_path / "Rscript").unlink()
    with monkeypatch.context() as patch:
        test(tmp_path / "first", patch)
    assert Path("mine.csv").read_text() == "mine"
    (tmp_path / "d.csv").write_text(TABLE + "4,1\n")
    with monkeypatch.context() as patch, pytest.raises(AssertionError, match=r"y\.sum: 12\.5"):
        test(tmp_path / "second", patch)


@posix_only
def test_check_names_what_differs_and_overwrites_nothing(command, stand_in):
    stand_in(**{"y.sum": 11.6, "u": 0.2655086631421, "lost": 1})
    status, printed = command(CHECKED, "--check")
    assert status == 1
    assert all(text in printed for text in ("y.sum: 11.5, R has 11.6", "lost: missing", "1 of 3"))
    assert "test_a.py, which exists" in command(CHECKED, "--check", "--out", "a.py")[1]


@posix_only
@pytest.mark.parametrize(
    "line",
    [
        'f <- function() unlink("a")',
        'writeLines("a", "../b.txt")',
        'writeLines("a", "FOLDER/b.txt")',
        'pdf("|cat")',
    ],
)
def test_check_keeps_an_unsafe_script_from_r(command, stand_in, tmp_path, folder, line):
    stand_in(x=1)
    status, printed = command("x <- 1\n" + line.replace("FOLDER", str(folder)), "--check")
    assert (status, "R was not run" in printed) == (1, True)
    assert not (tmp_path / "ran").exists()
    assert files() == ["a.R", "a.py"]


def test_check_without_r_says_so_at_once(command, monkeypatch, tmp_path):
    monkeypatch.setenv("RSCRIPT", str(tmp_path / "absent"))
    status, printed = command("x <- 1", "--check")
    assert (status, "needs R" in printed, files()) == (1, True, ["a.R"])
