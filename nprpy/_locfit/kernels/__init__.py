"""The compiled loops of local fitting. `layout` describes the arrays that they share.

Three habits make the loops vectorise. Indices are cast to ``np.uint64``, which spares numba's test
for a negative index. A choice is a conditional expression or a sum of booleans, not a branch. And
``range(count if wanted else 0)`` switches a whole loop off without a test inside it.
"""
