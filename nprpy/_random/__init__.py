"""R's random stream and generators.

A kernel draws with `draw_uniform` and `draw_index`, imported by name, from the array that
``with stream() as state`` gives. `private_stream` serves a ``random_state``.
"""

from nprpy._random.continuous import dexp, dnorm, dunif, pexp, pnorm, punif, qexp, qnorm, qunif
from nprpy._random.discrete import dbinom, dpois, pbinom, ppois, qbinom, qpois
from nprpy._random.gamma_and_t import dchisq, dgamma, dt, pchisq, pgamma, pt, qchisq, qgamma, qt
from nprpy._random.generators import jitter, rbinom, rchisq, rexp, rgamma, rnorm, rpois, rt, runif
from nprpy._random.sampling import sample, sample_int
from nprpy._random.sampling import sample_positions as sample_positions
from nprpy._random.state import private_stream as private_stream
from nprpy._random.state import set_seed
from nprpy._random.state import stream as stream
from nprpy._random.twister import State as State
from nprpy._random.twister import draw_index as draw_index
from nprpy._random.twister import draw_uniform as draw_uniform

__all__ = [
    "dbinom",
    "dchisq",
    "dexp",
    "dgamma",
    "dnorm",
    "dpois",
    "dt",
    "dunif",
    "jitter",
    "pbinom",
    "pchisq",
    "pexp",
    "pgamma",
    "pnorm",
    "ppois",
    "pt",
    "punif",
    "qbinom",
    "qchisq",
    "qexp",
    "qgamma",
    "qnorm",
    "qpois",
    "qt",
    "qunif",
    "rbinom",
    "rchisq",
    "rexp",
    "rgamma",
    "rnorm",
    "rpois",
    "rt",
    "runif",
    "sample",
    "sample_int",
    "set_seed",
]
