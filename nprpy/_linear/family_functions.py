"""R's family functions, which choose a link other than the default."""

from nprpy._core.signature import r_call
from nprpy._linear.families import Family, family_with_link


@r_call("stats::gaussian")
def gaussian(link: str = "identity") -> Family:
    """The normal family, as R's ``gaussian``."""
    return family_with_link("gaussian", link)


@r_call("stats::binomial")
def binomial(link: str = "logit") -> Family:
    """The binomial family, as R's ``binomial``."""
    return family_with_link("binomial", link)


@r_call("stats::poisson")
def poisson(link: str = "log") -> Family:
    """The Poisson family, as R's ``poisson``."""
    return family_with_link("poisson", link)


@r_call("stats::Gamma")
def Gamma(link: str = "inverse") -> Family:
    """The gamma family, as R's ``Gamma``."""
    return family_with_link("Gamma", link)


@r_call("stats::inverse.gaussian")
def inverse_gaussian(link: str = "1/mu^2") -> Family:
    """The inverse Gaussian family, as R's ``inverse.gaussian``."""
    return family_with_link("inverse.gaussian", link)


@r_call("stats::quasibinomial")
def quasibinomial(link: str = "logit") -> Family:
    """The binomial family with a free dispersion, as R's ``quasibinomial``."""
    return family_with_link("quasibinomial", link)


@r_call("stats::quasipoisson")
def quasipoisson(link: str = "log") -> Family:
    """The Poisson family with a free dispersion, as R's ``quasipoisson``."""
    return family_with_link("quasipoisson", link)
