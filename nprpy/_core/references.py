"""How pickles refer to public functions, so that the modules that define them are free to move.

A pickle names a function by its module. Results keep some, such as the aggregates of
`tune_control`, the `tr` of `preplot` and the `basis` of `inverse_problem`, and users pickle others,
in a ``partial`` for example. Today that module is ``nprpy``; in format 1 it was a private one.
"""

import functools
import importlib
import sys
from types import FunctionType, ModuleType
from typing import Any

#: The modules that defined public names in format 1, by package. This table never changes.
_FORMAT_1_MODULES = {
    "_additive": "backfit gam scoring terms",
    "_base": (
        "conversions factors frames interpolation logic matrices missing moments "
        "naming ordering quantiles searches shape summaries tables ticks transforms "
        "vectors"
    ),
    "_base.reading": "readers",
    "_bayes": "bands regression",
    "_binning": "bandwidths",
    "_classify": "linear neighbours quadratic",
    "_core": "attributes generics named",
    "_datasets": "catalogue",
    "_density": (
        "binned distribution estimate histogram local_polynomial multivariate plane "
        "regression_bandwidth"
    ),
    "_density.exact": "bart histogram kernel_density",
    "_formula": "syntax",
    "_graphics": (
        "axes bars boxes colours files generics labels legends margins panel "
        "perspective scatter_matrix series settings shapes surfaces"
    ),
    "_inference": "asymptotic confidence dark_energy matrix risk scores variance",
    "_inverse": "fit problem",
    "_learners": "boosting bootstrap errors hyperplane plug_in",
    "_learners.network": "examples fit",
    "_linear": "extractors family_functions glm lm scoring",
    "_locfit": "bands demonstration fit inspection selection structures terms",
    "_locfit.density": "bandwidths curve validation",
    "_measurement": "corrected deconvolution local moments simex",
    "_random": "continuous discrete gamma_and_t generators sampling state",
    "_scaling": "cmdscale dist",
    "_smooth.exact": "regression",
    "_smooth.loess": "fit scatter settings",
    "_smooth.simple": "ksmooth lowess runmed supsmu",
    "_spline": "bases polynomial smooth",
    "_svm": "fit kernels tuning tuning_control",
    "_tree": "control cv fit model plots prune",
    "_wavelet": (
        "access density filters irregular picture policies regression signals "
        "thresholding transform"
    ),
}


def publish(public: dict[str, Any]) -> None:
    """Make new pickles name ``nprpy.NAME``, and the paths in old ones lead there too."""
    for value in public.values():
        if isinstance(value, FunctionType):
            value.__module__ = "nprpy"
    # Format 1 also named the class of the dict that `par` returns.
    known = public | {"_Previous": dict}
    for package, names in _FORMAT_1_MODULES.items():
        _module_or_stand_in(f"nprpy.{package}")
        for name in names.split():
            module = _module_or_stand_in(f"nprpy.{package}.{name}")
            vars(module)["__getattr__"] = functools.partial(_moved, module.__name__, known)


def _module_or_stand_in(path: str) -> ModuleType:
    try:
        return importlib.import_module(path)
    except ModuleNotFoundError as error:
        if error.name != path:
            raise
        return sys.modules.setdefault(path, ModuleType(path))


def _moved(path: str, known: dict[str, Any], name: str) -> Any:
    if name not in known:
        raise AttributeError(f"module {path!r} has no attribute {name!r}")
    return known[name]
