"""Distances and classical multidimensional scaling."""

from nprpy._scaling.cmdscale import cmdscale
from nprpy._scaling.dist import dist

__all__ = ["cmdscale", "dist"]
