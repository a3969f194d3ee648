"""R's generic functions.

Each calls the method of the same name with a leading underscore, which keeps it apart from R's
fields (``fit.residuals``). The protocols let a type checker see that method's own signature.
"""

import inspect
import textwrap
from typing import Any, Literal, ParamSpec, Protocol, TypeVar, overload

from nprpy._core import checks
from nprpy._core.result import GENERICS, Result
from nprpy._core.signature import r_call

P = ParamSpec("P")
R_co = TypeVar("R_co", covariant=True)


def require_method(value: object, generic: str) -> None:
    """Raise `TypeError` unless `value` has the method that serves a generic."""
    if not hasattr(type(value), "_" + generic):
        raise TypeError(f"{generic}() has no method for a {type(value).__name__}")


class Predicts(Protocol[P, R_co]):
    def _predict(self, *args: P.args, **kwargs: P.kwargs) -> R_co: ...


class PredictsErrors(Protocol[R_co]):
    def _predict(self, newdata: Any = ..., *, se_fit: Literal[True]) -> R_co: ...


class PredictsClasses(Protocol[R_co]):
    def _predict(self, newdata: Any = ..., *, type: Literal["class"]) -> R_co: ...


# A `ParamSpec` sees only the first overload of a method, which is the plain call.
@overload
def predict(
    object: PredictsErrors[R_co], newdata: Any = ..., *, se_fit: Literal[True], **kwargs: Any
) -> R_co: ...
@overload
def predict(
    object: PredictsErrors[R_co], newdata: Any = ..., *, se: Literal[True], **kwargs: Any
) -> R_co: ...
@overload
def predict(
    object: PredictsClasses[R_co], newdata: Any = ..., *, type: Literal["class"]
) -> R_co: ...
@overload
def predict(object: Predicts[P, R_co], *args: P.args, **kwargs: P.kwargs) -> R_co: ...
@overload
def predict(object: Predicts[..., Any], *args: Any, **kwargs: Any) -> Any: ...
@r_call("stats::predict")
def predict(object: Any, *args: Any, **kwargs: Any) -> Any:
    """Predictions from a fit, as R's ``predict``.

    Parameters
    ----------
    object : fit
    *args, **kwargs
        Those of the fit's own method, which ``methods(fit, "predict")`` describes. Most take
        ``newdata``, a frame or an array, and without it predict at the training rows. `lm`, `glm`,
        `gam`, `loess` and `locfit` take ``se=True``; classifiers take ``type=``; curves take
        ``deriv=``.

    See Also
    --------
    methods, confidence_band, class_probabilities, as_data_frame
    """
    require_method(object, "predict")
    return object._predict(*args, **kwargs)


class HasFitted(Protocol[P, R_co]):
    def _fitted(self, *args: P.args, **kwargs: P.kwargs) -> R_co: ...


@r_call("stats::fitted")
def fitted(object: HasFitted[P, R_co], *args: P.args, **kwargs: P.kwargs) -> R_co:
    """The fitted values of a fit, as R's ``fitted``.

    The further arguments are those of the fit's own method, which ``methods(fit)`` describes.
    """
    require_method(object, "fitted")
    return object._fitted(*args, **kwargs)


class HasResiduals(Protocol[P, R_co]):
    def _residuals(self, *args: P.args, **kwargs: P.kwargs) -> R_co: ...


@r_call("stats::residuals")
def residuals(object: HasResiduals[P, R_co], *args: P.args, **kwargs: P.kwargs) -> R_co:
    """The residuals of a fit, as R's ``residuals``.

    The further arguments are those of the fit's own method, which ``methods(fit)`` describes.
    """
    require_method(object, "residuals")
    return object._residuals(*args, **kwargs)


@r_call("stats::resid")
def resid(object: HasResiduals[P, R_co], *args: P.args, **kwargs: P.kwargs) -> R_co:
    """R's other name for `residuals`."""
    return residuals(object, *args, **kwargs)


class HasCoef(Protocol[P, R_co]):
    def _coef(self, *args: P.args, **kwargs: P.kwargs) -> R_co: ...


@r_call("stats::coef")
def coef(object: HasCoef[P, R_co], *args: P.args, **kwargs: P.kwargs) -> R_co:
    """The coefficients of a fit, as R's ``coef``.

    The further arguments are those of the fit's own method, which ``methods(fit)`` describes.
    """
    require_method(object, "coef")
    return object._coef(*args, **kwargs)


@r_call("stats::coefficients")
def coefficients(object: HasCoef[P, R_co], *args: P.args, **kwargs: P.kwargs) -> R_co:
    """R's other name for `coef`."""
    return coef(object, *args, **kwargs)


class HasDeviance(Protocol[P, R_co]):
    def _deviance(self, *args: P.args, **kwargs: P.kwargs) -> R_co: ...


@r_call("stats::deviance")
def deviance(object: HasDeviance[P, R_co], *args: P.args, **kwargs: P.kwargs) -> R_co:
    """The deviance of a fit, as R's ``deviance``.

    The further arguments are those of the fit's own method, which ``methods(fit)`` describes.
    """
    require_method(object, "deviance")
    return object._deviance(*args, **kwargs)


class Updates(Protocol[P, R_co]):
    def _update(self, *args: P.args, **kwargs: P.kwargs) -> R_co: ...


@r_call("stats::update")
def update(object: Updates[P, R_co], *args: P.args, **kwargs: P.kwargs) -> R_co:
    """A new fit that differs from this one as the arguments say, as R's ``update``.

    The further arguments are those of the fit's own method, which ``methods(fit)`` describes.
    """
    require_method(object, "update")
    return object._update(*args, **kwargs)


class HasAnova(Protocol[P, R_co]):
    def _anova(self, *args: P.args, **kwargs: P.kwargs) -> R_co: ...


@r_call("stats::anova")
def anova(object: HasAnova[P, R_co], *args: P.args, **kwargs: P.kwargs) -> R_co:
    """The analysis of variance or deviance of one or more fits, as R's ``anova``.

    The further arguments are those of the fit's own method, which ``methods(fit)`` describes.
    """
    require_method(object, "anova")
    return object._anova(*args, **kwargs)


class HasKnots(Protocol[P, R_co]):
    def _knots(self, *args: P.args, **kwargs: P.kwargs) -> R_co: ...


@r_call("stats::knots")
def knots(object: HasKnots[P, R_co], *args: P.args, **kwargs: P.kwargs) -> R_co:
    """The knots of a step function or other fit, as R's ``knots``.

    The further arguments are those of the fit's own method, which ``methods(fit)`` describes.
    """
    require_method(object, "knots")
    return object._knots(*args, **kwargs)


class Simulates(Protocol[P, R_co]):
    def _simulate(self, *args: P.args, **kwargs: P.kwargs) -> R_co: ...


@r_call("stats::simulate")
def simulate(object: Simulates[P, R_co], *args: P.args, **kwargs: P.kwargs) -> R_co:
    """Random draws from a fit, as R's ``simulate``.

    The further arguments are those of the fit's own method, which ``methods(fit)`` describes.
    """
    require_method(object, "simulate")
    return object._simulate(*args, **kwargs)


@r_call()
def methods(fit: Result, generic: str | None = None) -> None:
    """Print what can be done with a result: its fields and generics, or one generic's arguments.

    Parameters
    ----------
    fit : result
    generic : str, optional
        One of ``fit.generics``, such as "predict".

    Examples
    --------
    >>> from nprpy import ecdf, methods
    >>> methods(ecdf([1, 2, 3]), "summary")
    summary(fit)
    ...
    """
    if not isinstance(fit, Result):
        raise TypeError(f"'fit' must be a fit or another result, not a {type(fit).__name__}")
    if generic is not None:
        generic = checks.option(generic, "generic", fit.generics)
        print(_usage(fit, generic), inspect.getdoc(getattr(fit, GENERICS[generic])) or "", sep="\n")
        return
    fields = [name for name in dir(fit) if name[0] != "_" and name != "generics"]
    print(textwrap.fill(f"Fields: {', '.join(sorted(fields))}", 80, subsequent_indent="  "))
    for name in fit.generics:
        print(textwrap.fill(_usage(fit, name), 80, subsequent_indent="  "))


def _usage(fit: Result, generic: str) -> str:
    if GENERICS[generic] != f"_{generic}":
        return f"{generic}(fit)"
    parameters = inspect.signature(getattr(fit, GENERICS[generic])).parameters.values()
    shown = (str(p.replace(annotation=p.empty)) for p in parameters)
    return f"{generic}({', '.join(['fit', *shown])})"
