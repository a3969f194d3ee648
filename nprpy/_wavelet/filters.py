"""The filters of compactly supported wavelets, in wavethresh's orientation."""

import functools
from typing import ClassVar, NamedTuple

import numpy as np

from nprpy._core import checks
from nprpy._core.result import Result
from nprpy._core.signature import r_call
from nprpy._core.types import Floats


class _Family(NamedTuple):
    prefix: str
    fewest: int
    most: int
    title: str


_FAMILIES = {
    "DaubExPhase": _Family("db", 1, 10, "Daub cmpct on ext. phase"),
    "DaubLeAsymm": _Family("sym", 4, 10, "Daub cmpct on least asymm"),
    "Coiflets": _Family("coif", 1, 5, "Coiflets"),
}
_OTHER_FAMILIES = ("Yates", "LittlewoodPaley", "Lawton", "LinaMayrand")
# wavethresh lists these as mirror images of PyWavelets' filters.
_REVERSED = ("sym4", "sym5", "sym6", "sym7", "sym10")


class WaveletFilter(Result):
    """The result of `filter_select`."""

    _r_names: ClassVar = ("H", "G", "name", "family", "filter.number")

    H: Floats
    G: None
    name: str
    family: str
    filter_number: int

    @functools.cached_property
    def _taps(self) -> Floats:
        """The low-pass and high-pass filters as rows.

        Coefficient k reads the finer level from 2k with the first, and from 2k + 2 − L with the
        second.
        """
        return np.array([self.H, self.H[::-1] * (-1.0) ** np.arange(len(self.H))])

    @functools.cached_property
    def _inverse_taps(self) -> Floats:
        """The weights of alternate smooths and details in the even and the odd finer entries."""
        return self._taps.reshape(2, -1, 2)[:, ::-1].T.copy().reshape(2, -1)


@r_call("wavethresh::filter.select")
def filter_select(
    filter_number: int, family: str = "DaubLeAsymm", constant: float = 1
) -> WaveletFilter:
    """The filter of a wavelet, as wavethresh's ``filter.select``.

    Parameters
    ----------
    filter_number : int
        1 to 10 for ``"DaubExPhase"``, where 1 is the Haar wavelet; 4 to 10 for ``"DaubLeAsymm"``;
        1 to 5 for ``"Coiflets"``.
    family : {"DaubLeAsymm", "DaubExPhase", "Coiflets"}
    constant : float
        A divisor for the coefficients, which otherwise sum to √2.

    Returns
    -------
    WaveletFilter
        With the coefficients ``H``, and ``name``, ``family`` and ``filter_number``.

    Notes
    -----
    The coefficients are PyWavelets'. R's are rounded, and differ from them by up to 2e-10, or by
    up to 1e-5 for Coiflets.

    References
    ----------
    Daubechies, I. (1992). *Ten Lectures on Wavelets*. SIAM.

    Examples
    --------
    >>> from nprpy import filter_select
    >>> filter_select(2, "DaubExPhase").H.round(4)
    array([ 0.483 ,  0.8365,  0.2241, -0.1294])
    """
    chosen = find_filter(filter_number, family)
    constant = checks.number(constant, "constant")
    if constant == 0:
        raise ValueError("'constant' must not be 0")
    return chosen if constant == 1 else chosen._replace(H=chosen.H / constant)


def find_filter(filter_number: int, family: str) -> WaveletFilter:
    """The filter that these two arguments name."""
    if family in _OTHER_FAMILIES:
        raise NotImplementedError(f"the wavelet 'family' {family!r} is not implemented")
    family = checks.option(family, "family", tuple(_FAMILIES))
    if type(filter_number) is not int:
        filter_number = checks.integer(filter_number, "filter_number")
    return _load(filter_number, family)


@functools.cache
def _load(number: int, family: str) -> WaveletFilter:
    import pywt

    prefix, fewest, most, title = _FAMILIES[family]
    if not fewest <= number <= most:
        raise ValueError(f"'filter_number' must be {fewest} to {most} for {family}, not {number}")
    key = f"{prefix}{number}"
    wavelet = pywt.Wavelet(key)
    coefficients = np.array(wavelet.dec_lo if key in _REVERSED else wavelet.rec_lo)
    name = "Haar wavelet" if key == "db1" else f"{title} N={number}"
    return WaveletFilter(H=coefficients, G=None, name=name, family=family, filter_number=number)
