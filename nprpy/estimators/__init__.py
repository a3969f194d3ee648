"""scikit-learn estimators over nprpy's fits. They need the ``sklearn`` extra.

After ``fit``, the attribute ``model_`` holds nprpy's own result.
"""

from nprpy.estimators.classifiers import (
    GamClassifier,
    KnnClassifier,
    LdaClassifier,
    LocfitClassifier,
    QdaClassifier,
    SvmClassifier,
    TreeClassifier,
)
from nprpy.estimators.densities import KernelDensityEstimator
from nprpy.estimators.regressors import (
    GamRegressor,
    LocalPolynomialRegressor,
    LocfitRegressor,
    LoessRegressor,
    SmoothSplineRegressor,
    SvmRegressor,
    TreeRegressor,
)

__all__ = [
    "GamClassifier",
    "GamRegressor",
    "KernelDensityEstimator",
    "KnnClassifier",
    "LdaClassifier",
    "LocalPolynomialRegressor",
    "LocfitClassifier",
    "LocfitRegressor",
    "LoessRegressor",
    "QdaClassifier",
    "SmoothSplineRegressor",
    "SvmClassifier",
    "SvmRegressor",
    "TreeClassifier",
    "TreeRegressor",
]
