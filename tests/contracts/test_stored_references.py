"""Pickles that name nprpy's functions and estimators. The files are from the first release."""

import functools
import gzip
import pickle
import re
import subprocess
import sys

import numpy as np
import pytest

import nprpy as r
from nprpy.testing import assert_matches
from tests.contracts.stored import FOLDER


def stored(name):
    return pickle.loads(gzip.decompress((FOLDER / f"{name}-1.pickle.gz").read_bytes()))


def test_every_public_name_of_format_1_leads_to_todays_object():
    public = stored("references")["public"]
    assert len(public) > 300
    assert [name for name, value in public.items() if value is not getattr(r, name)] == []


def test_what_held_a_function_in_format_1_still_works():
    old = stored("references")
    x = old["x"]
    assert old["partial"].func is r.lowess
    assert old["control"].sampling_aggregate is r.median
    assert old["preplot"]._transformation is r.pnorm
    assert_matches(r.predict(old["inverse"], x), old["predicted"]["inverse"])
    assert_matches(np.array(r.predict(old["formula"], {"x": x})), old["predicted"]["formula"])
    assert old["par"] == {"lwd": 1}
    assert old["recording"].versions == {"R": "4"}


@pytest.mark.filterwarnings("ignore")
def test_estimators_of_format_1_predict_as_they_did():
    pytest.importorskip("sklearn")
    X = np.linspace(0, 1, 40)[:, None]
    for name, (model, expected) in stored("estimators").items():
        assert_matches(model.score_samples(X) if "Density" in name else model.predict(X), expected)


@pytest.mark.slow
def test_an_old_path_may_be_the_first_import_of_nprpy():
    code = r"import pickle; print(pickle.loads(b'cnprpy._scaling.dist\ndist\n.').__module__)"
    assert subprocess.check_output([sys.executable, "-c", code]).strip() == b"nprpy"


def test_new_pickles_name_no_module_that_may_move():
    functions = [getattr(r, name) for name in r.__all__ if name != "NamedArray"]
    values = [functions, r.tune_control(), functools.partial(r.lowess, f=0.5), r.par(lwd=1)]
    modules = set(re.findall(rb"c(nprpy\S*)\n", pickle.dumps(values, protocol=0)))
    assert modules == {b"nprpy", b"nprpy._core.storage"}
