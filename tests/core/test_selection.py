import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from nprpy._numerics.selection import kth_smallest


@given(st.lists(st.floats(allow_nan=False) | st.sampled_from([0.0, 1.0]), min_size=1))
def test_kth_smallest_agrees_with_sorting(values):
    found = [
        kth_smallest(np.array([*values, -np.inf]), len(values), k + 1) for k in range(len(values))
    ]
    assert found == sorted(values)
