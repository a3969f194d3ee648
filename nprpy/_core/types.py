"""Type aliases shared by every layer."""

from collections.abc import Mapping, Sequence
from typing import Any, TypeAlias

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray

Floats: TypeAlias = NDArray[np.float64]
Ints: TypeAlias = NDArray[np.int64]
Bools: TypeAlias = NDArray[np.bool_]
Array: TypeAlias = NDArray[Any]

#: What a user may pass as data: a list, range, ndarray, Series, frame, factor or NamedArray.
Data: TypeAlias = ArrayLike | Sequence[Any] | Mapping[str, Any] | pd.DataFrame | pd.Categorical

#: In ``float | OrNone``, a None that only some calls give. Callers know which call they made, so a
#: type checker should not make them rule it out. typeshed's ``MaybeNone`` does the same.
OrNone: TypeAlias = Any
#: The same for a number that is an array in some calls.
OrArray: TypeAlias = Any

#: A variable after conversion: an ndarray, or a factor.
Column: TypeAlias = Array | pd.Categorical
