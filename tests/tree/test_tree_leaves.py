import pickle

import numpy as np
import pytest

import nprpy as r
from nprpy.testing import assert_matches


@pytest.fixture
def pima():
    d = r.data("Pima.tr").assign(births=lambda d: r.cut(d.npreg, [-1, 0, 3, 20]))
    d.loc[(d.type == "Yes") & (d.bp > 70), "births"] = np.nan
    return d


def test_tiles_count_what_r_counts(pima, r_output):
    def tiles(*arguments):
        counts = r.tile_tree(*arguments)
        levels, leaves = map(list, counts.dimnames)
        return {"counts": counts.values, "levels": levels, "leaves": leaves}

    whole = r.tree("type ~ glu + bmi", pima)
    actual = {
        "response": tiles(whole),
        "numbers": tiles(whole, pima.ped),
        "pruned": tiles(r.prune_tree(whole, best=3), pima.age),
        "gaps": tiles(whole, pima.births),
        "subset": tiles(r.tree("glu ~ age + bmi", pima, subset=range(1, 200, 2)), pima.type),
    }
    assert_matches(actual, r_output("tree/leaves")["tiles"])


def test_tiles_take_weights_and_tied_numbers(pima):
    fit = r.tree("type ~ glu", pima, weights=np.full(200, 2))
    assert r.tile_tree(fit).sum() == 200
    assert r.tile_tree(fit, 1.0 * (pima.bp > 70)).dimnames[0] == ("0", "1")
    assert r.tile_tree(fit, pima.npreg.clip(0, 2)).sum() == 200
    with pytest.raises(ValueError, match="'var' has shape"):
        r.tile_tree(fit, [1, 2, 3])


def test_gaps_become_a_level_that_the_tree_splits_on(pima, r_output):
    expected = r_output("tree/leaves")
    births = r.na_tree_replace(pima).births.cat
    actual = {"codes": births.codes.to_numpy() + 1, "levels": births.categories.tolist()}
    assert_matches(actual, expected["replaced"])
    fit = r.tree("type ~ births + glu", pima, na_action=r.na_tree_replace)
    for grown in (pickle.loads(pickle.dumps(fit)), r.update(fit)):
        for new in (pima[:20], r.na_tree_replace(pima[:20])):
            actual = {"printed": str(grown), "shares": r.predict(grown, new)}
            assert_matches(actual, expected["grown"])


def test_replacing_drops_a_missing_response_and_refuses_numbers(pima):
    with pytest.warns(UserWarning, match="response is missing"):
        fit = r.tree("births ~ glu", pima, na_action="na.tree.replace")
    assert fit.frame.equals(r.tree("births ~ glu", pima).frame)
    air = r.data("airquality")
    with pytest.raises(ValueError, match="'Ozone' has missing values"):
        r.tree("Temp ~ Ozone", air, na_action=r.na_tree_replace)
    with pytest.raises(ValueError, match="'Ozone' has missing values"):
        r.na_tree_replace(air)
