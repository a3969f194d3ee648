"""Local regression, likelihood and density estimation, as R's locfit package.

A polynomial is fitted at a few *vertices*, each to the observations in a *window* around it, and
the fit is interpolated between them. A call goes down this list, and imports point back up it.

Arguments
    options      string options, shared keywords, and `rbox`, `lfgrid` and `dat` for ``ev``
    sample       a formula or arrays become a `LocfitSample`; the term `lp`
    model        the smoothing arguments become a `LocfitModel`
Fitting
    families     links and log-likelihoods
    windows      the sorted sample, with bandwidths and weighted moments at any point
    angles       the same for periodic predictors
    solvers      moments become local coefficients: least squares, or Newton's method
    surface      values at the vertices, and the interpolation between them
    vertices     where the vertices go, and the bandwidth at each
    divergence   the cells beside a diverged vertex, which are not interpolated
    engine       `fit_model` runs these steps and returns a `LocfitEstimate`. **Start here.**
    refits       robust, quasi-likelihood and censored fits, which repeat it
Results
    plot, report, prediction, smoother
                 pictures, printed text, values at new points, and the linear-smoother view
    result       `Locfit`, which users hold: R's fields and the methods of the generics
Public functions
    api          `locfit`, `locfit_raw`, `locfit_robust`, `smooth_lf`
    accessors    `predict_locfit`, `preplot`, `lfknots`, `hatmatrix` and others that read a fit
    batches      many fits in one pass, for `selection` and for SIMEX
    selection    `gcv`, `aic`, `cp`, `lcv` and their curves
    tube         the constants of the tube formula, for `bands`
    bands        `kappa0`, `crit`, `scb`
    densities    `density_lf`, and the cross-validation of densities

`density` holds the solvers for densities and hazards, and bandwidth rules. `kernels` holds the
compiled loops, and `kernels.layout` describes their arrays. Two more words recur. A *site* is a
point with its bandwidth, as the kernels take it. The *global fit* is one polynomial for all the
data: as in R, it is subtracted before interpolating and added back afterwards.
"""
