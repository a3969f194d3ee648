"""scikit-learn estimators over nprpy's fits. They need the ``sklearn`` extra.

After ``fit``, the attribute ``model_`` holds nprpy's own result.
"""

from nprpy.estimators.classifiers import (
    AdaBoostClassifier,
    BaggingClassifier,
    FitCurveClassifier,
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
    BaggingRegressor,
    FitCurveRegressor,
    GamRegressor,
    LocalPolynomialRegressor,
    LocfitRegressor,
    LoessRegressor,
    SmoothSplineRegressor,
    SvmRegressor,
    TreeRegressor,
)

__all__ = [
    "AdaBoostClassifier",
    "BaggingClassifier",
    "BaggingRegressor",
    "FitCurveClassifier",
    "FitCurveRegressor",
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
