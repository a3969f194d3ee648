import copy
import pickle

import numpy as np
import pandas as pd
import pytest

import nprpy
import nprpy as r
from nprpy._core import storage
from nprpy._core.attributes import with_attributes
from nprpy._core.signature import r_call


@pytest.fixture
def fit():
    return r.lm("y ~ x", {"x": [1, 2, 3], "y": [1, 3, 2]})


def test_fields_answer_to_both_spellings_and_suggest_the_nearest(fit):
    assert fit["df.residual"] == fit.df_residual == 1
    with pytest.raises(AttributeError, match="Did you mean 'fitted_values'"):
        _ = fit.fittedvalues
    with pytest.raises(AttributeError, match="Did you mean 'df_residual'"):
        _ = fit.df.residual


@pytest.mark.parametrize(
    "clone", [lambda x: x, copy.deepcopy, lambda x: pickle.loads(pickle.dumps(x))]
)
def test_results_are_immutable(fit, clone):
    fit = clone(fit)
    with pytest.raises(AttributeError, match="immutable"):
        fit.residuals = None
    for field in (fit.residuals, fit.coefficients):
        with pytest.raises(ValueError, match="read-only"):
            field[0] = 0
    r.fitted(fit)[0] = 99
    assert r.fitted(fit)[0] == pytest.approx(1.5)


def test_a_newer_format_is_refused(fit, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr(storage, "FORMAT_VERSION", storage.FORMAT_VERSION + 1)
        stored = pickle.dumps(fit)
    with pytest.raises(ValueError, match="stored by a newer nprpy"):
        pickle.loads(stored)


def test_frames_and_factors_are_stored_without_pandas():
    frame = pd.DataFrame(
        {"g": pd.Categorical(["b", None], ["z", "b"]), "x": [1.5, 2]}, index=[4, 2]
    )
    stored = pickle.dumps(storage._plain(frame))
    assert b"pandas" not in stored
    pd.testing.assert_frame_equal(pickle.loads(stored), frame)


def test_named_arrays_pick_by_position_and_name():
    m = r.NamedArray([[1, 2], [3, 4]], ["a", "b"], ["u", "v"])
    assert m["b", "u"] == m[1, 0] == m["b"]["u"] == m.T["u", "b"] == 3
    assert m[:, ["v"]].dimnames == (("a", "b"), ("v",))
    assert (m / m.sum()).round(1).to_pandas().loc["b", "v"] == 0.4
    assert m[m > 2].tolist() == [3, 4]
    with pytest.raises(KeyError, match="no entry named 'w'"):
        m[:, "w"]


def test_attributes_are_lost_by_slicing_and_kept_by_pickling():
    marked = with_attributes(np.arange(3.0), {"prob": 7})
    assert r.attr(pickle.loads(pickle.dumps(marked)), "prob") == 7
    for derived in (marked[:2], marked + 1):
        assert type(derived) is np.ndarray
        with pytest.raises(ValueError, match="no attribute 'prob'"):
            r.attr(derived, "prob")


def test_keywords_are_policed():
    @r_call("demo", lacks=("trace",), aliases={"se": "se_fit"}, refuses={"data": "write newdata="})
    def demo(se_fit=False, all_knots=False):
        return se_fit, all_knots

    assert demo(se=True) == (True, False)
    with pytest.raises(TypeError, match="Did you mean 'all_knots'"):
        demo(allknots=True)
    with pytest.raises(NotImplementedError, match="'trace'"):
        demo(trace=True)
    with pytest.raises(TypeError, match="write newdata="):
        demo(data=1)


def test_a_field_computed_later_is_listed_frozen_and_stored_like_the_others():
    fit = r.glm("y ~ x", "poisson", {"x": [1, 2, 3], "y": [1, 3, 2]})
    table = r.summary(fit)
    assert "deviance_resid" in dir(table)
    stored = pickle.loads(pickle.dumps(r.summary(fit)))
    assert set(vars(stored)) == set(stored._fields)
    for result in (table, stored):
        assert result.deviance_resid is result["deviance.resid"]
        assert not result.deviance_resid.flags.writeable
        assert result.deviance_resid.tolist() == r.residuals(fit).tolist()


def test_methods_leads_to_a_fits_arguments(capsys):
    fit = nprpy.loess("dist ~ speed", nprpy.data("cars"))
    nprpy.methods(fit)
    assert "predict(fit, newdata=None, se=False" in capsys.readouterr().out
    nprpy.methods(fit, "pred")
    assert "Parameters" in capsys.readouterr().out
    with pytest.raises(AttributeError, match=r"that is a function: predict\(fit"):
        _ = fit.predict


def test_a_notebook_gets_short_text_and_labels_as_text():
    long = nprpy.NamedArray(np.zeros((500, 2)), None, ["<b>", "$x$"])
    assert (len(str(long).splitlines()), len(repr(long).splitlines())) == (501, 59)
    assert "&lt;b&gt;" in long._repr_html_()
    assert "tex2jax_ignore" in long._repr_html_()


def test_a_band_becomes_a_frame_under_its_own_names():
    band = nprpy.confidence_band(nprpy.fit_curve("dist ~ speed", nprpy.data("cars")), [10, 20])
    frame = nprpy.as_data_frame(band)
    assert list(frame) == ["speed", "fit", "se", "lower", "upper"]
    assert frame.upper.tolist() == band.upper.tolist()
    with pytest.raises(TypeError, match="not a table or a curve"):
        nprpy.as_data_frame(nprpy.loess_control())


def test_a_lacking_argument_is_accepted_at_rs_default():
    @r_call(lacks={"verbose": False, "limits": (0, 1), "gap": np.nan, "file": ...})
    def function():
        return 1

    assert function(verbose=False, limits=np.array([0.0, 1.0]), gap=float("nan")) == 1
    for given in ({"verbose": True}, {"limits": [0, 2]}, {"file": None}):
        with pytest.raises(NotImplementedError, match=next(iter(given))):
            function(**given)
