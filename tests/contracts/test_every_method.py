"""What every method must do, whatever it is given."""

import copy
import pickle
import warnings
from concurrent.futures import ThreadPoolExecutor

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
import polars as pl
import pytest

import nprpy as r
from nprpy._core.result import Result
from nprpy._random.state import private_stream
from tests.contracts.cases import CASES, N, answer, fit, inputs, numbers, raised_on_purpose, sample

pytestmark = [
    pytest.mark.slow,
    pytest.mark.parametrize("name", CASES),
    pytest.mark.filterwarnings("ignore"),
]


def labelled(values, dtype=None):
    """A Series or frame whose index is shuffled, and has repeats."""
    index = np.random.default_rng(int(values.sum()) % 99).integers(9, size=len(values))
    return (pd.Series if values.ndim == 1 else pd.DataFrame)(values, index).astype(dtype or float)


def read_only(values):
    values = values.copy()
    values.setflags(write=False)
    return values


CONTAINERS = {
    "list": np.ndarray.tolist,
    "int16": lambda values: values.astype(np.int16),
    "float32": lambda values: values.astype(np.float32),
    "read-only": read_only,
    "strided": lambda values: np.asfortranarray(np.repeat(values, 2, axis=0))[::2],
    "masked": np.ma.array,
    "pandas": labelled,
    "nullable": lambda values: labelled(values, "Int64"),
    "arrow": lambda values: labelled(values, "double[pyarrow]"),
    "polars": lambda values: pl.Series(values) if values.ndim == 1 else pl.DataFrame(values),
}


def with_first(values, first):
    return np.concatenate([np.full_like(values[:1], first), values[1:]])


HARD = {
    "a gap": lambda values: with_first(values, np.nan),
    "all missing": lambda values: values * np.nan,
    "an outlier": lambda values: with_first(values, 1e12),
    "constant": np.ones_like,
    "two values": lambda values: values % 2,
    "far": lambda values: values + 1e9,
    "tiny": lambda values: values * 1e-150,
    "huge": lambda values: values * 1e150,
    "text": lambda values: values.astype(str),
    "None": lambda values: None,
}


# Here NaN stands for an empty window, an aliased coefficient, a score or variance from one
# observation, or an error rate with no row out of the bag.
SILENT_GAPS = {"ksmooth", "lm", "gcvplot", "variance_function", "bagging"}

# As in R, these have no plot of their own, or one that needs more.
PLOTS = {
    "cmdscale": lambda result: r.plot(result.points),
    "denproj": lambda result: r.plot(r.denplot(r.denwr(r.denwd(result)), result, lims=[0, N])),
    "qda": lambda result: r.plot(result.means),
    "svm": lambda _: r.plot(r.svm("g ~ x + z", CLASSES), CLASSES),
    "svm regression": lambda result: r.plot(r.fitted(result)),
}
CLASSES = pd.DataFrame({key: sample()[key] for key in "xzg"}).astype({"g": "category"})


def assert_same(actual, expected, note=""):
    assert len(expected)
    np.testing.assert_allclose(actual, expected, rtol=1e-9, atol=1e-9, err_msg=note)


def answers_or_refuses(name, data):
    """An error must name its cause. A result must be finite where usual, or come with a warning."""
    try:
        with warnings.catch_warnings(record=True) as caught:
            warnings.simplefilter("always")
            result = fit(name, data)
            found = numbers(result)
            answer(name, result)
    except (ValueError, TypeError, NotImplementedError) as error:
        if not raised_on_purpose(error):
            raise
    else:
        assert str(result)
        if name not in SILENT_GAPS and np.isfinite(numbers(fit(name, sample()))).all():
            assert caught or np.isfinite(found).all() or not all_finite(data)


def all_finite(data):
    """Gaps in the data may pass into the result."""
    return np.isfinite(numbers(data)).all()


def test_pickles_and_prints(name):
    result = fit(name, sample())
    stored = pickle.dumps(result)
    for clone in (pickle.loads(stored), copy.deepcopy(result)):
        assert_same(answer(name, clone), answer(name, result))
        assert str(clone) == str(result)
    if isinstance(result, Result):
        assert repr(result)[:200] == str(result)[:200]
        assert len(repr(result).splitlines()) < 60
        assert b"pandas" not in stored
        assert [result[field] for field in r.names(result)]


def test_plots(name):
    result = fit(name, sample())
    PLOTS.get(name, r.plot)(result)
    figure = plt.gcf()
    figure.canvas.draw()
    assert any(ax.lines or ax.collections or ax.patches or ax.images for ax in figure.axes)


def test_leaves_its_inputs_alone_and_does_not_follow_them(name):
    data = sample()
    result = fit(name, data)
    assert_same(numbers(data), numbers(sample()))
    assert all(values.flags.writeable for values in data.values())
    for values in data.values():
        values[:] = values[::-1] * 3
    assert_same(answer(name, result), answer(name, fit(name, sample())))


def test_every_container_gives_the_same_answer(name):
    expected = answer(name, fit(name, sample()))
    for kind, convert in CONTAINERS.items():
        data = {key: convert(values) for key, values in sample().items()}
        assert_same(answer(name, fit(name, data)), expected, kind)


def outcome(name, data):
    try:
        return answer(name, fit(name, data))
    except ValueError as error:
        return str(error)


def test_every_kind_of_gap_is_treated_as_nan(name):
    data = inputs(name, sample())
    for key, values in data.items():
        gapped = with_first(values, np.nan)
        expected = outcome(name, data | {key: gapped})
        for spelt in (
            np.ma.array(values, mask=np.isnan(gapped)),
            np.where(np.isnan(gapped), None, values).tolist(),
            labelled(np.nan_to_num(gapped), "Int64").mask(np.isnan(gapped)),
            CONTAINERS["polars"](gapped).fill_nan(None),
        ):
            np.testing.assert_equal(outcome(name, data | {key: spelt}), expected)


def test_threads_give_the_same_answer(name):
    def alone(_):
        with private_stream(1):
            return answer(name, CASES[name][0](**inputs(name, sample())))

    with ThreadPoolExecutor(3) as pool:
        for found in pool.map(alone, range(3)):
            assert_same(found, answer(name, fit(name, sample())))


def test_unequal_lengths_and_no_rows_are_refused(name):
    data = inputs(name, sample())
    for key in data if len(data) > 1 else ():
        with pytest.raises(ValueError, match=r"length|rows|observations"):
            fit(name, data | {key: data[key][: N // 2]})
    if name != "runmed":  # the running median of nothing is nothing, as in R
        with pytest.raises(ValueError, match=r"'\w+'"):
            fit(name, sample(0))


def test_hard_data_give_an_answer_or_a_clear_error(name):
    for n in range(6):
        answers_or_refuses(name, sample(n))
    data = inputs(name, sample())
    for key, values in data.items():
        for spoil in (*HARD.values(), lambda values: with_first(values, np.inf)):
            answers_or_refuses(name, data | {key: spoil(values)})
