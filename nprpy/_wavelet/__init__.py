"""Wavelet transforms, thresholding and density estimates, as R's wavethresh computes them."""

from nprpy._wavelet.access import accessC, accessD, dof, nlevelsWT, nullevels, putC, putD
from nprpy._wavelet.density import denplot, denproj, denwd
from nprpy._wavelet.filters import filter_select
from nprpy._wavelet.irregular import accessc, irregwd, makegrid
from nprpy._wavelet.picture import draw
from nprpy._wavelet.policies import madmad
from nprpy._wavelet.regression import wavelet_regression
from nprpy._wavelet.signals import DJ_EX, doppler, example_1
from nprpy._wavelet.thresholding import threshold
from nprpy._wavelet.transform import AvBasis, convert, denwr, wd, wr, wst

__all__ = [
    "DJ_EX",
    "AvBasis",
    "accessC",
    "accessD",
    "accessc",
    "convert",
    "denplot",
    "denproj",
    "denwd",
    "denwr",
    "dof",
    "doppler",
    "draw",
    "example_1",
    "filter_select",
    "irregwd",
    "madmad",
    "makegrid",
    "nlevelsWT",
    "nullevels",
    "putC",
    "putD",
    "threshold",
    "wavelet_regression",
    "wd",
    "wr",
    "wst",
]
