import pickle

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import false_discovery_control, norm

from nprpy import (
    accessc,
    accessD,
    fitted,
    irregwd,
    lines,
    madmad,
    makegrid,
    plot,
    predict,
    putD,
    residuals,
    threshold,
    wavelet_regression,
    wd,
    wr,
    wst,
)
from nprpy.testing import assert_matches

seeds = st.integers(0, 9999)
POLICIES = ["sure", "universal", "LSuniversal", "fdr", "cv", "BayesThresh"]


def signal(n=256, seed=0):
    x = np.arange(n) / n
    return 9 * np.sin(1 / (x + 0.04)) + np.random.default_rng(seed).normal(size=n)


def soften(values, cut):
    return np.sign(values) * np.maximum(np.abs(values) - cut, 0)


def least_sure(details, sigma, candidates):
    z, cuts = np.abs(details) / sigma, candidates[:, None] / sigma
    return candidates[(1 - 2 * (z <= cuts) + np.minimum(z, cuts) ** 2).sum(axis=1).argmin()]


@given(seeds)
def test_sure_and_fdr_are_the_textbook_rules(seed):
    w = wd(signal(seed=seed))
    details = w.D[:-7]
    cut = least_sure(details, madmad(details) ** 0.5, np.abs(details))
    assert_matches(threshold(w, force_sure=True).D, np.append(soften(details, cut), w.D[-7:]))
    p_values = 2 * norm.sf(np.abs(details) / madmad(accessD(w, 7)) ** 0.5)
    cut = np.abs(details[false_discovery_control(p_values) <= 0.05]).min()
    assert_matches(threshold(w, policy="fdr", return_threshold=True), [cut] * 5)


@pytest.mark.parametrize("scale", [1e-150, 1e-6, 1000, 1e150])
@pytest.mark.parametrize("policy", POLICIES)
def test_policies_ignore_the_units(policy, scale):
    fit = wr(threshold(wd(signal(), 1, "DaubExPhase"), policy=policy))
    scaled = wr(threshold(wd(scale * (signal() + 5), 1, "DaubExPhase"), policy=policy))
    # BayesThresh's two searches each stop within 1e-4 of the minimum.
    assert_matches(scaled / scale - 5, fit, 1e-6 if policy == "BayesThresh" else 1e-8)


@pytest.mark.parametrize("policy", POLICIES)
def test_data_without_noise_are_kept(policy):
    for y in (np.zeros(64), np.repeat([1.0, 5, 2], [9, 30, 25])):
        assert_matches(wr(threshold(wd(y, 1, "DaubExPhase"), policy=policy)), y)


def test_fdr_without_a_discovery_removes_everything():
    w = wd(np.random.default_rng(0).normal(size=256))
    assert np.abs(w.D).max() > 2 * madmad(accessD(w, 7)) ** 0.5
    assert not threshold(w, policy="fdr", type="hard").D[:-7].any()


def test_fdr_with_only_clear_discoveries_has_a_threshold():
    details = np.append(np.linspace(-1, 1, 30), [20, 30])
    w = putD(wd(np.zeros(64)), 5, details)
    assert threshold(w, 5, policy="fdr", return_threshold=True).tolist() == [20]


def test_bayesthresh_estimates_c2_when_only_c1_is_given():
    w = wd(signal())
    assert threshold(w, policy="BayesThresh", C1=500).D[:-7].any()


def test_cv_may_choose_zero():
    assert threshold(wd(signal(16)), policy="cv", return_threshold=True).tolist() == [0]


def test_irregular_thresholds_by_level():
    w = irregwd(makegrid(np.linspace(0, 1, 200) ** 2, signal(200)))
    each = threshold(w, by_level=True)
    for level in range(3, 8):
        assert_matches(accessD(each, level), accessD(threshold(w, level), level))
    assert accessc(w, 7).min() >= 0
    with pytest.raises(NotImplementedError, match="'probability'"):
        threshold(w, policy="probability")


def test_a_wst_keeps_a_history():
    s = threshold(wst(signal(32)), policy="manual", value=2)
    assert s.history == ("Thresholded: 2; 2 Levels:  3; 4 Policy:  manual Type:  soft",)
    assert not threshold(wst(signal(32)), add_history=False).history


def test_warnings():
    w = wd(signal(64))
    with pytest.warns(UserWarning, match="not ascending"):
        assert_matches(threshold(w, [5, 3, 4]).D, threshold(w).D)
    with pytest.warns(UserWarning, match="2 thresholds for 3 levels"):
        cuts = threshold(w, policy="manual", value=[1, 2], return_thresh=True)
    assert cuts.tolist() == [1, 2, 1]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"wd": wd(signal(8))}, "default 'levels'"),
        ({"levels": 6}, "'levels'"),
        ({"levels": []}, "'levels'"),
        ({"levels": [3, 3]}, "once"),
        ({"type": "hard"}, "'type'"),
        ({"policy": "best"}, "'policy'"),
        ({"dev": lambda details: np.nan}, "dev"),
        ({"policy": "manual", "value": -1}, "negative"),
        ({"policy": "manual", "value": np.nan}, "'value' has missing"),
        ({"policy": "mannum", "value": 64}, "'value'"),
        ({"policy": "probability", "value": 2}, "between 0 and 1"),
        ({"policy": "probability", "value": [0.1, 0.2]}, "one probability"),
        ({"policy": "fdr", "Q": 0}, "'Q'"),
        ({"policy": "cv", "by_level": True}, "'by_level'"),
        ({"policy": "cv", "cvmaxits": 2}, "'cvmaxits'"),
        ({"policy": "cv", "wd": wd(signal(64), type="station")}, "decimated"),
        ({"policy": "BayesThresh", "C1": -1}, "'C1'"),
    ],
)
def test_bad_input(options, message):
    with pytest.raises(ValueError, match=message):
        threshold(**{"wd": wd(signal(64))} | options)


@given(seeds, st.sampled_from(["universal", "sure"]), st.sampled_from(["soft", "hard"]))
def test_wavelet_regression_is_the_textbook_estimator(seed, policy, type):
    y = signal(128, seed)
    w, fit = wd(y, 8), wavelet_regression(y, policy, type)
    finest = accessD(w, 6)
    sigma, cuts = np.median(np.abs(finest - np.median(finest))) / 0.6745, []
    for level in range(7):
        details, cut = accessD(w, level), sigma * np.sqrt(2 * np.log(128))
        if policy == "sure":
            cut = least_sure(details, sigma, np.append(0, np.abs(details)))
        hard = details * (np.abs(details) >= cut)
        w = putD(w, level, soften(details, cut) if type == "soft" else hard)
        cuts.append(cut)
    assert_matches([fit.sigma, np.resize(fit.threshold, 7), fitted(fit)], [sigma, cuts, wr(w)])


def test_wavelet_regression_methods():
    from matplotlib import pyplot

    fit = pickle.loads(pickle.dumps(wavelet_regression(signal())))
    assert_matches(predict(fit) + residuals(fit), signal())
    assert_matches(
        predict(fit, [1.5 / 256, 1, 2]), [fitted(fit)[:2].mean(), fitted(fit)[-1], np.nan]
    )
    assert f"Coefficients kept: {1 + np.count_nonzero(fit.wd.D)} of 256" in str(fit)
    plot(fit)
    lines(fit, col=2)
    assert_matches(pyplot.gca().lines[-1].get_ydata(), fitted(fit))
    with pytest.raises(ValueError, match="'y' needs at least two"):
        wavelet_regression([1])
