"""The bundled data sets."""

from nprpy._datasets.catalogue import data

__all__ = ["data"]
