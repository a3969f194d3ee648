"""Additive models by backfitting."""

from nprpy._additive.backfit import backfit
from nprpy._additive.gam import gam
from nprpy._additive.scoring import gam_control
from nprpy._additive.terms import lo, s

__all__ = ["backfit", "gam", "gam_control", "lo", "s"]
