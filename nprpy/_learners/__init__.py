"""Plug-in classifiers, the perceptron, neural networks, ensembles and estimates of error rates."""

from nprpy._learners.boosting import adaboost
from nprpy._learners.bootstrap import bagging
from nprpy._learners.errors import cv_error, holdout_error
from nprpy._learners.hyperplane import perceptron
from nprpy._learners.network.examples import class_ind
from nprpy._learners.network.fit import nnet
from nprpy._learners.plug_in import density_classifier, regression_classifier

__all__ = [
    "adaboost",
    "bagging",
    "class_ind",
    "cv_error",
    "density_classifier",
    "holdout_error",
    "nnet",
    "perceptron",
    "regression_classifier",
]
