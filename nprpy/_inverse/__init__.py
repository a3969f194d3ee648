"""Linear inverse problems."""

from nprpy._inverse.fit import averaging_kernel
from nprpy._inverse.problem import inverse_problem

__all__ = ["averaging_kernel", "inverse_problem"]
