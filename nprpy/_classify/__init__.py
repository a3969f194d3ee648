"""Nearest neighbours and discriminant analysis."""

from nprpy._classify.linear import lda
from nprpy._classify.neighbours import knn, knn1, knn_cv
from nprpy._classify.quadratic import qda

__all__ = ["knn", "knn1", "knn_cv", "lda", "qda"]
