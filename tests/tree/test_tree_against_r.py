import itertools

import numpy as np
import pytest

import nprpy as r
from nprpy._tree.report import abbreviate
from nprpy.testing import assert_matches

IRIS = r.data("iris")


@pytest.fixture(scope="module")
def simulated():
    r.set_seed(1)
    n = 120
    d = r.data_frame(a=r.runif(n), b=r.rnorm(n))
    g = r.sample(6, n, True)
    d["g"] = np.array(list("abcdef"))[g - 1]
    d["h"] = np.array(["north", "south west"])[r.sample(2, n, True) - 1]
    d["y"] = 2 * np.sin(5 * d.a) + d.b + g % 3 + r.rnorm(n)
    d["two"], d["three"] = r.factor(d.y > 1), r.factor(1 + (d.y > 0) + (d.y > 2))
    gaps = d.copy()
    gaps.loc[:11, "a"], gaps.loc[9:19, "g"] = np.nan, None
    return d, gaps, r.runif(n, 0.5, 2)


GRID = itertools.product(["y", "two", "three"], ["default", "deep", "gaps", "weights"])


@pytest.mark.parametrize(("response", "variant"), [*GRID, ("two", "gini"), ("three", "gini")])
def test_fits_and_their_methods(response, variant, simulated, r_output):
    d, gaps, w = simulated
    options = {
        "default": {},
        "deep": {"mincut": 2, "minsize": 6, "mindev": 0.005},
        "gaps": {"na_action": r.na_pass},
        "weights": {"weights": w, "mindev": 0.001},
        "gini": {"split": "gini"},
    }[variant]
    terms = "g + h" if variant in ("weights", "gini") else "h + a + b + g"
    fit, new = (
        r.tree(f"{response} ~ {terms}", gaps if variant == "gaps" else d, **options),
        gaps[:24],
    )
    r.set_seed(2)
    actual = {
        "printed": str(fit),
        "where": fit.where,
        "dev": fit.frame["dev"],
        "summary": str(r.summary(fit)).splitlines()[-3:],
        "prune": r.prune_tree(fit),
        "cv": r.cv_tree(fit, K=4).dev,
        "scored": r.prune_tree(fit, newdata=new).dev,
        "new": r.predict(fit, new, type="where"),
        "residuals": r.residuals(fit)[:5],
    }
    if response != "y":
        actual["misclass"] = r.prune_misclass(fit)
        actual["cv_misclass"] = r.cv_tree(fit, FUN=r.prune_misclass, K=3).dev
        actual["class"] = r.predict(fit, new, type="class")
        actual["shared"] = r.predict(fit, new[8:14], split=True)
    assert_matches(actual | {"stream": r.runif(1)}, r_output("tree/fits")[response][variant])


def test_other_methods_and_arguments(r_output, capsys):
    def printed(*args, **options):
        r.print_tree(*args, **options)
        return capsys.readouterr().out

    expected = r_output("tree/methods")
    flowers, names = r.tree("Species ~ .", IRIS), list(expected["abbreviated"]["names"])
    formula = "log(medv) ~ poly(lstat, 2) + rm + offset(nox)"
    states = expected["states"]
    division = r.factor(states["division"], levels=states["levels"])
    divided = r.tree("area ~ division", {"area": states["area"], "division": division})
    summary = str(r.summary(flowers)).splitlines()
    actual = {
        "states": states,
        "summary": summary[:2] + summary[3:],
        "summary_names": r.names(r.summary(flowers)),
        "names": r.names(flowers),
        "sequence": str(r.prune_tree(flowers)),
        "at_k": r.prune_tree(flowers, k=[100, -np.inf, 4.5]),
        "loss": r.prune_misclass(flowers, loss=r.matrix([0, 1, 5, 2, 0, 1, 1, 3, 0], 3)),
        "best": str(r.prune_tree(flowers, best=4)),
        "snipped": r.snip_tree(flowers, [6, 12]).where,
        "errors": r.misclass_tree(flowers, detail=True),
        "pearson": r.residuals(flowers, "pearson"),
        "deviance": r.residuals(flowers, "deviance"),
        "rescored": r.predict(flowers, IRIS[::4], "tree", nwts=[1, 2] * 19, eps=0.01).frame,
        "terms": str(r.tree(formula, r.data("Boston"), subset="crim < 5")),
        "wide": printed(flowers, spaces=4, digits=2),
        "letters": printed(divided, pretty=None),
        "short": printed(divided, pretty=3),
        "abbreviated": {"names": names, "one": abbreviate(names, 1), "six": abbreviate(names, 6)},
        "control": r.tree_control(100, mincut=8),
        "proportional": r.plot(flowers),
        "uniform": r.plot_tree(flowers, type="u"),
        "steps": r.partition_tree(r.tree("Ozone ~ Temp", r.data("airquality"))),
    }
    assert_matches(actual, expected)
