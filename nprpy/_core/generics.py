"""R's generic functions.

Each calls the method of the same name with a leading underscore, which keeps it apart from R's
fields (``fit.residuals``). The protocols let a type checker see that method's own signature.
"""

from typing import ParamSpec, Protocol, TypeVar

from nprpy._core.signature import r_call

P = ParamSpec("P")
R_co = TypeVar("R_co", covariant=True)


def require_method(value: object, generic: str) -> None:
    """Raise `TypeError` unless `value` has the method that serves a generic."""
    if not hasattr(type(value), "_" + generic):
        raise TypeError(f"{generic}() has no method for a {type(value).__name__}")


class Predicts(Protocol[P, R_co]):
    def _predict(self, *args: P.args, **kwargs: P.kwargs) -> R_co: ...


@r_call("stats::predict")
def predict(object: Predicts[P, R_co], *args: P.args, **kwargs: P.kwargs) -> R_co:
    """Predictions from a fit, as R's ``predict``.

    The further arguments are those of the fit's own method, given on its reference page.
    """
    require_method(object, "predict")
    return object._predict(*args, **kwargs)


class HasFitted(Protocol[P, R_co]):
    def _fitted(self, *args: P.args, **kwargs: P.kwargs) -> R_co: ...


@r_call("stats::fitted")
def fitted(object: HasFitted[P, R_co], *args: P.args, **kwargs: P.kwargs) -> R_co:
    """The fitted values of a fit, as R's ``fitted``.

    The further arguments are those of the fit's own method, given on its reference page.
    """
    require_method(object, "fitted")
    return object._fitted(*args, **kwargs)


class HasResiduals(Protocol[P, R_co]):
    def _residuals(self, *args: P.args, **kwargs: P.kwargs) -> R_co: ...


@r_call("stats::residuals")
def residuals(object: HasResiduals[P, R_co], *args: P.args, **kwargs: P.kwargs) -> R_co:
    """The residuals of a fit, as R's ``residuals``.

    The further arguments are those of the fit's own method, given on its reference page.
    """
    require_method(object, "residuals")
    return object._residuals(*args, **kwargs)


class HasCoef(Protocol[P, R_co]):
    def _coef(self, *args: P.args, **kwargs: P.kwargs) -> R_co: ...


@r_call("stats::coef")
def coef(object: HasCoef[P, R_co], *args: P.args, **kwargs: P.kwargs) -> R_co:
    """The coefficients of a fit, as R's ``coef``.

    The further arguments are those of the fit's own method, given on its reference page.
    """
    require_method(object, "coef")
    return object._coef(*args, **kwargs)


class HasDeviance(Protocol[P, R_co]):
    def _deviance(self, *args: P.args, **kwargs: P.kwargs) -> R_co: ...


@r_call("stats::deviance")
def deviance(object: HasDeviance[P, R_co], *args: P.args, **kwargs: P.kwargs) -> R_co:
    """The deviance of a fit, as R's ``deviance``.

    The further arguments are those of the fit's own method, given on its reference page.
    """
    require_method(object, "deviance")
    return object._deviance(*args, **kwargs)


class Updates(Protocol[P, R_co]):
    def _update(self, *args: P.args, **kwargs: P.kwargs) -> R_co: ...


@r_call("stats::update")
def update(object: Updates[P, R_co], *args: P.args, **kwargs: P.kwargs) -> R_co:
    """A new fit that differs from this one as the arguments say, as R's ``update``.

    The further arguments are those of the fit's own method, given on its reference page.
    """
    require_method(object, "update")
    return object._update(*args, **kwargs)


class HasAnova(Protocol[P, R_co]):
    def _anova(self, *args: P.args, **kwargs: P.kwargs) -> R_co: ...


@r_call("stats::anova")
def anova(object: HasAnova[P, R_co], *args: P.args, **kwargs: P.kwargs) -> R_co:
    """The analysis of variance or deviance of one or more fits, as R's ``anova``.

    The further arguments are those of the fit's own method, given on its reference page.
    """
    require_method(object, "anova")
    return object._anova(*args, **kwargs)


class HasKnots(Protocol[P, R_co]):
    def _knots(self, *args: P.args, **kwargs: P.kwargs) -> R_co: ...


@r_call("stats::knots")
def knots(object: HasKnots[P, R_co], *args: P.args, **kwargs: P.kwargs) -> R_co:
    """The knots of a step function or other fit, as R's ``knots``.

    The further arguments are those of the fit's own method, given on its reference page.
    """
    require_method(object, "knots")
    return object._knots(*args, **kwargs)


class Simulates(Protocol[P, R_co]):
    def _simulate(self, *args: P.args, **kwargs: P.kwargs) -> R_co: ...


@r_call("stats::simulate")
def simulate(object: Simulates[P, R_co], *args: P.args, **kwargs: P.kwargs) -> R_co:
    """Random draws from a fit, as R's ``simulate``.

    The further arguments are those of the fit's own method, given on its reference page.
    """
    require_method(object, "simulate")
    return object._simulate(*args, **kwargs)
