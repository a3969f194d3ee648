"""Cleveland, Grosse and Shyu's local regression.

`api` reads the formula, and `model` checks the settings and scales and sorts the predictors.
`local` fits polynomials at given centres and grows the k-d tree. `surface` makes a smoother of
those, direct or interpolated. `result` holds it for the user, and `report` prints it.
"""
