"""The printed text of an SVM."""

from collections.abc import Iterable

from nprpy._core.printing import format_number, label
from nprpy._svm.kernel_matrix import KERNELS
from nprpy._svm.kernels import POLYNOMIAL, SIGMOID
from nprpy._svm.machines import (
    C_CLASSIFICATION,
    EPS_REGRESSION,
    NU_CLASSIFICATION,
    NU_REGRESSION,
    ONE_CLASS,
    TYPES,
)
from nprpy._svm.result import SvmFit


def svm_text(fit: SvmFit) -> str:
    """What R prints for the fit."""
    # As in R, it is the type and not the kernel that decides whether gamma is shown.
    parameters = [
        ("cost", fit.cost, fit.type in (C_CLASSIFICATION, EPS_REGRESSION, NU_REGRESSION)),
        ("degree", fit.degree, fit.kernel == POLYNOMIAL),
        ("gamma", fit.gamma, fit.type in (NU_CLASSIFICATION, ONE_CLASS, EPS_REGRESSION)),
        ("coef.0", fit.coef0, fit.kernel in (POLYNOMIAL, SIGMOID)),
        ("nu", fit.nu, fit.type in (NU_CLASSIFICATION, ONE_CLASS, NU_REGRESSION)),
        ("epsilon", fit.epsilon, fit.type == EPS_REGRESSION),
    ]
    shown = [("SVM-Type", TYPES[fit.type]), ("SVM-Kernel", KERNELS[fit.kernel])]
    shown += [(name, format_number(value)) for name, value, applies in parameters if applies]
    text = f"\nCall:\n{fit.call}\n\n\nParameters:\n"
    text += "".join(f"{name:>11}:  {value} \n" for name, value in shown)
    if fit.type == EPS_REGRESSION:
        text += "\n" if fit.sigma is None else f"\nSigma:  {format_number(fit.sigma)} \n\n"
    return f"{text}\nNumber of Support Vectors:  {fit.tot_nSV}\n"


def summary_text(fit: SvmFit) -> str:
    """What R prints for the fit's summary."""
    text = svm_text(fit) + "\n"
    if fit.levels is not None:
        levels = " ".join(map(label, fit.levels.tolist()))
        text += f" ( {' '.join(map(str, fit.nSV))} )\n\n\n"
        text += f"Number of Classes:  {fit.nclasses} \n\nLevels: \n {levels}"
    text += "\n\n"
    if fit.type == ONE_CLASS:
        text += "\nNumber of Classes: 1\n\n\n"
    heading = "-fold cross-validation on training data:\n\n"
    if fit.accuracies is not None:
        text += f"{len(fit.accuracies)}{heading}Total Accuracy: {_numbers([fit.tot_accuracy])} \n"
        text += f"Single Accuracies:\n {_numbers(fit.accuracies)} \n\n"
    if fit.MSE is not None:
        text += f"{len(fit.MSE)}{heading}Total Mean Squared Error: {_numbers([fit.tot_MSE])} \n"
        text += f"Squared Correlation Coefficient: {_numbers([fit.scorrcoeff])} \n"
        text += f"Mean Squared Errors:\n {_numbers(fit.MSE)} \n\n"
    return text + "\n"


def _numbers(values: Iterable[float | None]) -> str:
    return " ".join(format_number(value) for value in values if value is not None)
