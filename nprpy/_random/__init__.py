"""R's random stream and generators.

A kernel draws with `draw_uniform`, `draw_normal` and `draw_index`, imported by name, from the array
that ``with stream() as state`` gives. `private_stream` serves a ``random_state``.
"""

from nprpy._random.generators import rnorm, runif
from nprpy._random.sampling import sample, sample_int
from nprpy._random.sampling import sample_positions as sample_positions
from nprpy._random.state import private_stream as private_stream
from nprpy._random.state import set_seed
from nprpy._random.state import stream as stream
from nprpy._random.twister import State as State
from nprpy._random.twister import draw_index as draw_index
from nprpy._random.twister import draw_normal as draw_normal
from nprpy._random.twister import draw_uniform as draw_uniform

__all__ = ["rnorm", "runif", "sample", "sample_int", "set_seed"]
