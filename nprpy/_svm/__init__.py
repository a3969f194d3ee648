"""Support vector machines, and the tuning of a model's parameters."""

from nprpy._svm.fit import svm
from nprpy._svm.kernels import kernel_matrix
from nprpy._svm.tuning import tune, tune_svm
from nprpy._svm.tuning_control import tune_control

__all__ = ["kernel_matrix", "svm", "tune", "tune_control", "tune_svm"]
