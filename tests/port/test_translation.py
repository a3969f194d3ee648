"""The translator gives R's value or a refusal that names the line, and never a wrong value."""

import ast
import contextlib
from pathlib import Path

import numpy as np
import pytest

import nprpy as r
from nprpy.port.passes import port
from nprpy.port.runtime.values import vector
from nprpy.testing import assert_matches, load

RECORDED = load(Path(__file__).parents[2] / "compat_fixtures/port/pitfalls.json")
START = "x <- c(5, 6, 7)\n"
both_forms = pytest.mark.parametrize("run", [True, False], ids=["readable", "general"])


@pytest.fixture(autouse=True)
def _own_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def python_of(result):
    return "\n".join(line for step in result.steps for line in (*step.preface, *step.lines))


def variables_of(result):
    scope = {}
    r.set_seed(1)
    exec("\n".join([*result.imports, python_of(result)]), scope)
    return scope


@both_forms
@pytest.mark.parametrize("script", RECORDED["ported"])
def test_a_pitfall_gives_the_value_of_r(script, run):
    result = port(START + script, run=run)
    assert result.refusals == []
    assert_matches(vector(variables_of(result)["y"]), RECORDED["ported"][script])


@pytest.mark.parametrize("script", RECORDED["refused"])
def test_a_pitfall_without_a_port_is_refused_by_line(script):
    result = port(START + script)
    assert {line for line, _ in result.refusals} == {2}
    with pytest.raises(NotImplementedError, match="line 2: "):
        variables_of(result)


@pytest.mark.parametrize("script", RECORDED["refused"])
def test_without_a_run_it_stops_or_gives_the_value_of_r(script):
    scope = None
    with contextlib.suppress(NotImplementedError, NameError, ValueError):
        scope = variables_of(port(START + script, run=False))
    if scope is not None:
        assert_matches(vector(scope["y"]), RECORDED["refused"][script])


@both_forms
@pytest.mark.parametrize(
    ("script", "reason"),
    [
        ("frobnicate(x)", "no frobnicate()"),
        ("lowess(x, x, colour = 1)", "no argument 'colour'"),
        ("data(nowhere)", "no data set 'nowhere'"),
        ("f <- function() { assign('a', 1); 2 }", "assign()"),
        ("assign('a', 1, envir = globalenv())", "assign()"),
        ("get('x')", "get()"),
        ("substitute(x)", "substitute()"),
        ("do.call(sum, list(1))", "do.call()"),
        ("area <- function(shape) UseMethod('area')", "UseMethod()"),
        ("class(x) <- 'mine'", "class()"),
        ("summary.lm <- function(object) 1; summary(x)", "S3"),
        ("x %>% sum()", "%>%"),
        ("eval(parse(text = 'x'))", "eval()"),
        ("plot(x, main = expression(alpha^2))", "plotmath"),
        ("list(a = 1, 2)", "missing names"),
        ("attach(list(a = 1)); attach(list(b = 1)); detach()", "detach()"),
        ("a.b <- 1; a_b <- 2", "one name"),
        ("mgcv::gam(x ~ s(x))", "mgcv"),
        ("library(mgcv); gam(x ~ s(x))", "this gam is that of mgcv"),
        ("library(ISLR2); Boston", "this Boston is that of ISLR2"),
        ("for (i in 1:2) sapply(x, function(v) break)", "outside loop"),
        ("g <- function() x <- x + 1", "the outer 'x'"),
        ("g <- function() {x[1] <- 0; x}", "the outer 'x'"),
        ("f <- y ~ x; length(f)", "of a formula"),
        ("f <- y ~ x; f[[2]]", "a part of a formula"),
        ("f <- 'y ~ x'; f <- as.formula(f); paste(f)", "of a formula"),
        ("f <- 'y ~ x'; for (i in 1:2) {y <- paste(f); f <- as.formula(f)}", "of a formula"),
        ("f <- 'y ~ x'; g <- function() paste(f); f <- as.formula(f); g()", "of a formula"),
        ("f <- 'y ~ x'; g <- function() f <<- y ~ x; g(); paste(f)", "of a formula"),
    ],
)
def test_what_has_no_port_is_listed_without_a_run(script, reason, run):
    refusals = port(START + script, run=run).refusals
    assert {line for line, _ in refusals} == {2}
    assert any(reason in text for _, text in refusals)


@pytest.mark.parametrize(
    "script", ["fit <- lm(x ~ c(1, 2, 4)); fit$rank <- 0", "if (c(1, NA)[2] > 2) y <- 1"]
)
def test_a_changed_fit_and_a_condition_of_na_are_refused(script):
    assert [line for line, _ in port(START + script).refusals] == [2]


@both_forms
@pytest.mark.parametrize("place", ["%s", "g <- function() {%s}; y <- g()"])
def test_a_formula_may_be_pasted_together_in_its_own_variable(place, run):
    script = """
        d <- data.frame(u = c(1, 2, 4), v = c(3, 5, 9))
        f <- paste("v", "~")
        for (term in c("1", "+ u")) f <- paste(f, term)
        f <- as.formula(paste(f, ""))
        y <- coef(lm(f, data = d))
    """
    assert_matches(vector(variables_of(port(place % script, run=run))["y"]), [1.0, 2.0])


def test_a_table_without_na_is_guarded_against_new_data():
    Path("d.csv").write_text("a,b\n1,2\n3,4\n")
    result = port("d <- read.csv('d.csv')\ny <- sum(d$a > 2)")
    Path("d.csv").write_text("a,b\nNA,2\n3,4\n")
    with pytest.raises(ValueError, match="missing"):
        variables_of(result)


@pytest.mark.parametrize("dropped", ["which(x > 6)", "i", "(i + 1)", "sample(i, 0)"])
def test_dropping_what_which_finds_keeps_the_general_call(dropped):
    assert "at(x, -" in python_of(port(f"{START}i <- which(x > 5)\ny <- x[-{dropped}]"))


def test_a_deliberate_difference_is_reported():
    assert "nnet" in port("f <- function(d) nnet(y ~ x, d, size = 1)", run=False).differences


@pytest.mark.parametrize(
    "call",
    [
        "system('touch made')",
        "base::system2('touch', 'made')",
        "sapply('touch made', system)",
        "lm(x ~ system('touch made'))",
        "install.packages('absent')",
        "unlink('kept')",
        "f <- function() file.remove('kept'); f()",
    ],
)
def test_shell_install_and_delete_calls_are_never_run(call):
    Path("kept").touch()
    result = port(START + call)
    assert {line for line, _ in result.refusals} == {2}
    with pytest.raises(NotImplementedError, match="line 2"):
        variables_of(result)
    assert [path.name for path in Path().iterdir()] == ["kept"]


@both_forms
@pytest.mark.parametrize("text", ['it\'s "so"', '"""', "{0} {np} {{", "a\nb = 1", "\\", "a  # é"])
def test_strings_and_names_stay_text(text, run):
    quoted = '"' + text.replace("\\", "\\\\").replace('"', '\\"') + '"'
    script = f"""
    s <- {quoted}
    L <- list({quoted} = 1); L${quoted} <- 2
    v <- c({quoted} = 3, b = 4); f <- function(i) {quoted}
    n <- c(L[[{quoted}]], v[{quoted}], sum(c(1, 5)[c({quoted}, "b") == sapply(1, f)]))
    """
    result = port(script, run=run)
    assert result.refusals == []
    scope = variables_of(result)
    assert scope["s"] == text
    assert list(scope["L"]) == [text]
    assert np.asarray(scope["n"]).tolist() == [2, 3, 1]


def test_comments_and_refused_lines_stay_comments():
    script = "# -*- coding: utf-7 -*-\n# +AAo-a = 1 \x0c b = 1 \u2028 c = 1\n"
    script += "`d = 1\ne` <- 'f\ng = 1'\n"
    tree = ast.parse(port(script).text("Ported.").encode())
    assert [type(statement) for statement in tree.body] == [ast.Expr, ast.Raise]


def test_a_refusal_in_a_block_takes_only_its_own_statement():
    script = "for (i in 1:2) {\n  a <- 1\n  if (i > 1) frobnicate(a)  # why\n  b <- 2\n}"
    lines = python_of(port(script, run=False)).splitlines()
    assert lines[1] == "    a = 1"
    assert lines[3] == "        # frobnicate(a)"
    assert lines[4].startswith("        raise NotImplementedError('line 3: ")
    assert lines[5] == "    b = 2"


def test_the_readable_form_keeps_the_layout_and_copies_only_what_is_shared():
    script = """# Draws
x <- runif(5)
means <- numeric(3)  # one for each turn

for (b in 1:3) {
  # resample
  z <- x[sample(5, replace = TRUE)]
  if (b == 1) {
    means[b] <- 0
  } else if (b == 2) {
    means[b] <- mean(z)
  }
}
kept <- means
some <- means[c(1, 2)]
"""
    expected = """# Draws
x = runif(5)
means = numeric(3)  # one for each turn

for b in range(1, 4):
    # resample
    z = x[sample(range(5), replace=True)]
    if b == 1:
        means[b - 1] = 0
    elif b == 2:
        means[b - 1] = mean(z)
kept = copy(means)
some = means[[0, 1]]"""
    assert python_of(port(script)) == expected


@pytest.mark.parametrize(
    ("script", "expected"),
    [
        ("i <- sample(1:3, 2); y <- x[i]", "i = sample(range(3), 2)\ny = x[i]"),
        ("i <- which.min(x); y <- x[-i]", "i = which_min(x)\ny = np.delete(x, i)"),
        ("for (i in seq_along(x)) y <- x[i]", "for i in range(length(x)):\n    y = x[i]"),
    ],
)
def test_a_variable_that_is_only_a_position_counts_from_zero(script, expected):
    result = port(START + script)
    assert python_of(result).endswith(expected)
    assert result.from_zero == ["i"]
    general = variables_of(port(START + script, run=False))
    assert_matches(result.scope, {name: np.ravel(general[name]) for name in "iy"})


@pytest.mark.parametrize(
    "rest",
    ["i", "z <- i - 1", "z <- lm(x ~ I(i * x))", "i <- 1", "f <- function(i) i", "nowhere()"],
)
def test_any_other_use_keeps_the_value_of_r(rest):
    code = python_of(port(f"{START}i <- which.min(x); y <- x[i]\n{rest}"))
    assert "i = which_min(x) + 1" in code


def test_the_rows_of_a_tree_are_named_by_node():
    script = "y <- rownames(tree::tree(dist ~ speed, cars)$frame[1:3, %s])"
    assert list(port(script % "").variables["y"]) == ["1", "2", "4"]
    # Plain pandas cannot tell these from positions.
    assert "differ in 'y'" in port(script % "c('n', 'dev')").refusals[0].reason


def test_options_for_printing_are_refused_where_they_would_change_a_value():
    assert port("options(digits = 3); y <- 1").refusals == []
    assert port("options(digits = 3); y <- format(pi)").refusals != []
    assert port("options(scipen = 9); y <- paste(1e5)").refusals != []


@pytest.mark.parametrize("column", ["2", "'dist'"])
def test_a_formula_takes_a_frames_column_by_subscript(column):
    result = port(f"y <- coef(lm(cars[, {column}] ~ cars[, 1]))")
    expected = r.coef(r.lm("dist ~ speed", r.data("cars")))
    np.testing.assert_allclose(result.variables["y"], expected)


def test_an_expression_joins_text_as_in_a_legend():
    result = port("f <- expression(x^2); y <- c('data', f)")
    assert list(result.variables["y"]) == ["data", "x^2"]
