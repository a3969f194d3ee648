import nprpy as r


def test_attributes_name_rs_class():
    iris = r.data("iris")
    assert r.attributes(iris.Species[50:]) == {
        "levels": ["setosa", "versicolor", "virginica"],
        "class": "factor",
    }
    assert r.attributes(iris.Species.cat.as_ordered())["class"] == ["ordered", "factor"]
    assert r.attributes(iris)["class"] == "data.frame"
    assert r.attributes(r.c(1, 2)) is None
