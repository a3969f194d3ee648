"""Cleveland, Grosse and Shyu's local regression.

`api` reads the formula and holds the result, and `report` prints it. `model` checks the settings,
and scales and sorts the predictors. `local` fits polynomials at given centres and grows the k-d
tree. `surface` makes a smoother of those fits, direct or interpolated.
"""
