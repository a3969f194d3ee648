"""The observations of the methods that are built on the linear smoothers."""

from typing import Any

from nprpy._base.missing import na_omit
from nprpy._core.types import Data
from nprpy._smooth.exact.fitting import Sample, read_sample


def one_predictor(x: Data, y: Data, data: Data, caller: str) -> Sample:
    """The observations of ``(x, y)`` or a formula, which must have a single predictor."""
    sample = read_sample(x, y, data, None, na_omit)
    if (d := sample.x.shape[1]) > 1:
        raise ValueError(f"{caller}() takes one predictor, but there are {d}")
    return sample


def curve_fields(sample: Sample) -> dict[str, Any]:
    """The fields that every `CurveFit` has."""
    return {
        "x": sample.x[:, 0] if sample.x.shape[1] == 1 else sample.x,
        "y": sample.y,
        "_x_names": sample.x_names,
        "_y_name": sample.y_name,
        "_terms": sample.terms,
        "_rows": sample.rows,
    }
