"""R's nonparametric statistics in Python, call for call and number for number.

``from nprpy import *`` stands for all of a script's ``library()`` lines.
"""

from nprpy._additive.backfit import backfit
from nprpy._additive.gam import gam
from nprpy._additive.scoring import gam_control
from nprpy._additive.terms import lo, s
from nprpy._base.conversions import (
    as_character,
    as_integer,
    as_matrix,
    as_numeric,
    as_vector,
    make_names,
    paste,
    paste0,
)
from nprpy._base.datasets.catalogue import data
from nprpy._base.factors import as_factor, cut, droplevels, factor, levels, nlevels, relevel
from nprpy._base.frames import as_data_frame, data_frame, expand_grid
from nprpy._base.matrices import cbind, diag, matrix, outer, rbind
from nprpy._base.missing import complete_cases, is_na, na_exclude, na_fail, na_omit, na_pass
from nprpy._base.moments import cor, cov, mean, sd, var, weighted_mean
from nprpy._base.numerical import approx, approxfun, optimize, uniroot
from nprpy._base.ordering import (
    duplicated,
    ifelse,
    order,
    rank,
    rev,
    sort,
    unique,
    which,
    which_max,
    which_min,
)
from nprpy._base.quadrature import integrate
from nprpy._base.reading.r_files import load, readRDS
from nprpy._base.reading.readers import read_csv, read_csv2, read_delim, read_table
from nprpy._base.summaries import IQR, fivenum, mad, median, quantile, summary
from nprpy._base.tables import addmargins, prop_table, table, tapply
from nprpy._base.transforms import pretty, scale, signif
from nprpy._base.values import (
    attributes,
    colnames,
    dim,
    dimnames,
    length,
    names,
    ncol,
    nrow,
    rownames,
)
from nprpy._base.vectors import c, numeric, rep, seq, seq_along, seq_len
from nprpy._bayes.api import coverage, credible_band, gp_regression
from nprpy._classify.knn import knn, knn1, knn_cv
from nprpy._classify.lda import lda
from nprpy._classify.nnet.api import nnet
from nprpy._classify.nnet.network import class_ind
from nprpy._classify.perceptron import perceptron
from nprpy._classify.qda import qda
from nprpy._core.attributes import attr
from nprpy._core.generics import (
    anova,
    coef,
    coefficients,
    deviance,
    fitted,
    knots,
    methods,
    predict,
    resid,
    residuals,
    simulate,
    update,
)
from nprpy._core.named import NamedArray
from nprpy._core.references import publish as _publish
from nprpy._density.bandwidths import (
    bandwidth_nrd,
    bcv,
    bw_bcv,
    bw_nrd,
    bw_nrd0,
    bw_SJ,
    bw_ucv,
    ucv,
    width_SJ,
)
from nprpy._density.bart import dbart, rbart
from nprpy._density.bkde import bkde, bkfe, dpih, dpik
from nprpy._density.density import density
from nprpy._density.ecdf import ecdf
from nprpy._density.hist import hist, truehist
from nprpy._density.hist_cv import hist_cv
from nprpy._density.kde import kde
from nprpy._density.kde2d import bkde2D, kde2d
from nprpy._density.kernel_density import kernel_density
from nprpy._density.plug_in import Hpi, hpi
from nprpy._distance.cmdscale import cmdscale
from nprpy._distance.dist import dist
from nprpy._formula.syntax import as_formula
from nprpy._graphics.axes import axis, box, grid
from nprpy._graphics.colours import adjustcolor, col2rgb, gray, grey, palette, rgb
from nprpy._graphics.files import dev_off, pdf, png, postscript, svg
from nprpy._graphics.generics import lines, plot, points, text
from nprpy._graphics.groups import barplot, boxplot
from nprpy._graphics.labels import tex
from nprpy._graphics.legends import legend
from nprpy._graphics.palettes import (
    gray_colors,
    grey_colors,
    heat_colors,
    rainbow,
    terrain_colors,
    topo_colors,
)
from nprpy._graphics.panel import mtext, plot_new, title
from nprpy._graphics.par import par
from nprpy._graphics.perspective import persp, trans3d
from nprpy._graphics.quantiles import qqline, qqnorm
from nprpy._graphics.series import curve, eqscplot, matlines, matplot, pairs
from nprpy._graphics.shapes import abline, arrows, polygon, rect, rug, segments, strheight, strwidth
from nprpy._graphics.surfaces import contour, image
from nprpy._inference.confidence import confidence_band
from nprpy._inference.curve import fit_curve
from nprpy._inference.regband import regband
from nprpy._inference.risk import asymptotic_risk, smoother_risk
from nprpy._inference.smoother import (
    cv_score,
    effective_df,
    equation_of_state,
    gcv_score,
    hatvalues,
    residual_variance,
    smoother_matrix,
)
from nprpy._inference.variance import variance_function
from nprpy._inverse.api import inverse_problem
from nprpy._inverse.result import averaging_kernel
from nprpy._learners.adaboost import adaboost
from nprpy._learners.bagging import bagging
from nprpy._learners.cv_error import cv_error, holdout_error
from nprpy._learners.plug_in import density_classifier, regression_classifier
from nprpy._learners.probabilities import class_probabilities
from nprpy._learners.tune import tune, tune_svm
from nprpy._learners.tune_control import tune_control
from nprpy._linear.extractors import AIC, BIC, confint, logLik, rstandard, vcov
from nprpy._linear.families import (
    Gamma,
    binomial,
    gaussian,
    inverse_gaussian,
    poisson,
    quasibinomial,
    quasipoisson,
)
from nprpy._linear.fitting import glm_control
from nprpy._linear.glm import glm
from nprpy._linear.lm import lm
from nprpy._locfit.accessors import (
    hatmatrix,
    lfeval,
    lfknots,
    lflim,
    lfmarg,
    plot_eval,
    predict_locfit,
    preplot,
    rv,
)
from nprpy._locfit.api import (
    km_mrl,
    locfit,
    locfit_censor,
    locfit_quasi,
    locfit_raw,
    locfit_robust,
    smooth_lf,
)
from nprpy._locfit.bands import crit, kappa0, scb
from nprpy._locfit.densities import density_lf, lscv, lscvplot
from nprpy._locfit.density.bandwidths import kdeb, lscv_exact, sjpi
from nprpy._locfit.options import dat, lfgrid, none, rbox, xbar
from nprpy._locfit.sample import ang, cpar, left, lp, right
from nprpy._locfit.selection import (
    aic,
    aicplot,
    cp,
    cpplot,
    gcv,
    gcvplot,
    lcv,
    lcvplot,
    locfit_simdata,
)
from nprpy._measurement.regression import (
    bias_corrected_regression,
    deconvolution_regression,
    moment_regression,
)
from nprpy._measurement.simex import locfitsimex, simex
from nprpy._random.beta import dbeta, pbeta, pf, qbeta, qf
from nprpy._random.beta import df as df  # not in __all__: users call their frames that
from nprpy._random.closed_form import (
    dcauchy,
    dlnorm,
    dlogis,
    dweibull,
    pcauchy,
    plnorm,
    plogis,
    pweibull,
    qcauchy,
    qlnorm,
    qlogis,
    qweibull,
)
from nprpy._random.continuous import (
    dchisq,
    dexp,
    dgamma,
    dnorm,
    dt,
    dunif,
    pchisq,
    pexp,
    pgamma,
    pnorm,
    pt,
    punif,
    qchisq,
    qexp,
    qgamma,
    qnorm,
    qt,
    qunif,
)
from nprpy._random.discrete import dbinom, dpois, pbinom, ppois, qbinom, qpois
from nprpy._random.generators import jitter, rbinom, rchisq, rexp, rgamma, rnorm, rpois, rt, runif
from nprpy._random.sampling import sample, sample_int
from nprpy._random.state import set_seed
from nprpy._smooth.dpill import dpill
from nprpy._smooth.exact.api import kernel_regression, local_average, local_polynomial, regressogram
from nprpy._smooth.ksmooth import ksmooth
from nprpy._smooth.locpoly import locpoly
from nprpy._smooth.loess.api import loess
from nprpy._smooth.loess.model import loess_control
from nprpy._smooth.loess.scatter import loess_smooth, scatter_smooth
from nprpy._smooth.lowess import lowess, panel_smooth
from nprpy._smooth.runmed import runmed, smoothEnds
from nprpy._smooth.supsmu import supsmu
from nprpy._spline.api import smooth_spline, spline_smooth
from nprpy._spline.bases import bs, ns, truncated_power_basis
from nprpy._spline.polynomial import poly
from nprpy._svm.api import svm
from nprpy._svm.kernel_matrix import kernel_matrix
from nprpy._tree.api import tree
from nprpy._tree.display import (
    misclass_tree,
    partition_tree,
    plot_tree,
    print_tree,
    text_tree,
    tile_tree,
)
from nprpy._tree.prune import cv_tree, prune_misclass, prune_tree, snip_tree
from nprpy._tree.sample import na_tree_replace, tree_control
from nprpy._wavelet.access import accessC, accessD, dof, nlevelsWT, nullevels, putC, putD
from nprpy._wavelet.density import denplot, denproj, denwd
from nprpy._wavelet.draw import draw
from nprpy._wavelet.filters import filter_select
from nprpy._wavelet.irregular import accessc, irregwd, makegrid
from nprpy._wavelet.policies import madmad
from nprpy._wavelet.regression import wavelet_regression
from nprpy._wavelet.signals import DJ_EX, dclaw, doppler, example_1, rclaw, simchirp
from nprpy._wavelet.thresholding import threshold
from nprpy._wavelet.transform import AvBasis, convert, denwr, wd, wr, wst

__all__ = [
    "AIC",
    "BIC",
    "DJ_EX",
    "IQR",
    "AvBasis",
    "Gamma",
    "Hpi",
    "NamedArray",
    "abline",
    "accessC",
    "accessD",
    "accessc",
    "adaboost",
    "addmargins",
    "adjustcolor",
    "aic",
    "aicplot",
    "ang",
    "anova",
    "approx",
    "approxfun",
    "arrows",
    "as_character",
    "as_data_frame",
    "as_factor",
    "as_formula",
    "as_integer",
    "as_matrix",
    "as_numeric",
    "as_vector",
    "asymptotic_risk",
    "attr",
    "attributes",
    "averaging_kernel",
    "axis",
    "backfit",
    "bagging",
    "bandwidth_nrd",
    "barplot",
    "bcv",
    "bias_corrected_regression",
    "binomial",
    "bkde",
    "bkde2D",
    "bkfe",
    "box",
    "boxplot",
    "bs",
    "bw_SJ",
    "bw_bcv",
    "bw_nrd",
    "bw_nrd0",
    "bw_ucv",
    "c",
    "cbind",
    "class_ind",
    "class_probabilities",
    "cmdscale",
    "coef",
    "coefficients",
    "col2rgb",
    "colnames",
    "complete_cases",
    "confidence_band",
    "confint",
    "contour",
    "convert",
    "cor",
    "cov",
    "coverage",
    "cp",
    "cpar",
    "cpplot",
    "credible_band",
    "crit",
    "curve",
    "cut",
    "cv_error",
    "cv_score",
    "cv_tree",
    "dat",
    "data",
    "data_frame",
    "dbart",
    "dbeta",
    "dbinom",
    "dcauchy",
    "dchisq",
    "dclaw",
    "deconvolution_regression",
    "denplot",
    "denproj",
    "density",
    "density_classifier",
    "density_lf",
    "denwd",
    "denwr",
    "dev_off",
    "deviance",
    "dexp",
    "dgamma",
    "diag",
    "dim",
    "dimnames",
    "dist",
    "dlnorm",
    "dlogis",
    "dnorm",
    "dof",
    "doppler",
    "dpih",
    "dpik",
    "dpill",
    "dpois",
    "draw",
    "droplevels",
    "dt",
    "dunif",
    "duplicated",
    "dweibull",
    "ecdf",
    "effective_df",
    "eqscplot",
    "equation_of_state",
    "example_1",
    "expand_grid",
    "factor",
    "filter_select",
    "fit_curve",
    "fitted",
    "fivenum",
    "gam",
    "gam_control",
    "gaussian",
    "gcv",
    "gcv_score",
    "gcvplot",
    "glm",
    "glm_control",
    "gp_regression",
    "gray",
    "gray_colors",
    "grey",
    "grey_colors",
    "grid",
    "hatmatrix",
    "hatvalues",
    "heat_colors",
    "hist",
    "hist_cv",
    "holdout_error",
    "hpi",
    "ifelse",
    "image",
    "integrate",
    "inverse_gaussian",
    "inverse_problem",
    "irregwd",
    "is_na",
    "jitter",
    "kappa0",
    "kde",
    "kde2d",
    "kdeb",
    "kernel_density",
    "kernel_matrix",
    "kernel_regression",
    "km_mrl",
    "knn",
    "knn1",
    "knn_cv",
    "knots",
    "ksmooth",
    "lcv",
    "lcvplot",
    "lda",
    "left",
    "legend",
    "length",
    "levels",
    "lfeval",
    "lfgrid",
    "lfknots",
    "lflim",
    "lfmarg",
    "lines",
    "lm",
    "lo",
    "load",
    "local_average",
    "local_polynomial",
    "locfit",
    "locfit_censor",
    "locfit_quasi",
    "locfit_raw",
    "locfit_robust",
    "locfit_simdata",
    "locfitsimex",
    "locpoly",
    "loess",
    "loess_control",
    "loess_smooth",
    "logLik",
    "lowess",
    "lp",
    "lscv",
    "lscv_exact",
    "lscvplot",
    "mad",
    "madmad",
    "make_names",
    "makegrid",
    "matlines",
    "matplot",
    "matrix",
    "mean",
    "median",
    "methods",
    "misclass_tree",
    "moment_regression",
    "mtext",
    "na_exclude",
    "na_fail",
    "na_omit",
    "na_pass",
    "na_tree_replace",
    "names",
    "ncol",
    "nlevels",
    "nlevelsWT",
    "nnet",
    "none",
    "nrow",
    "ns",
    "nullevels",
    "numeric",
    "optimize",
    "order",
    "outer",
    "pairs",
    "palette",
    "panel_smooth",
    "par",
    "partition_tree",
    "paste",
    "paste0",
    "pbeta",
    "pbinom",
    "pcauchy",
    "pchisq",
    "pdf",
    "perceptron",
    "persp",
    "pexp",
    "pf",
    "pgamma",
    "plnorm",
    "plogis",
    "plot",
    "plot_eval",
    "plot_new",
    "plot_tree",
    "png",
    "pnorm",
    "points",
    "poisson",
    "poly",
    "polygon",
    "postscript",
    "ppois",
    "predict",
    "predict_locfit",
    "preplot",
    "pretty",
    "print_tree",
    "prop_table",
    "prune_misclass",
    "prune_tree",
    "pt",
    "punif",
    "putC",
    "putD",
    "pweibull",
    "qbeta",
    "qbinom",
    "qcauchy",
    "qchisq",
    "qda",
    "qexp",
    "qf",
    "qgamma",
    "qlnorm",
    "qlogis",
    "qnorm",
    "qpois",
    "qqline",
    "qqnorm",
    "qt",
    "quantile",
    "quasibinomial",
    "quasipoisson",
    "qunif",
    "qweibull",
    "rainbow",
    "rank",
    "rbart",
    "rbind",
    "rbinom",
    "rbox",
    "rchisq",
    "rclaw",
    "readRDS",
    "read_csv",
    "read_csv2",
    "read_delim",
    "read_table",
    "rect",
    "regband",
    "regression_classifier",
    "regressogram",
    "relevel",
    "rep",
    "resid",
    "residual_variance",
    "residuals",
    "rev",
    "rexp",
    "rgamma",
    "rgb",
    "right",
    "rnorm",
    "rownames",
    "rpois",
    "rstandard",
    "rt",
    "rug",
    "runif",
    "runmed",
    "rv",
    "s",
    "sample",
    "sample_int",
    "scale",
    "scatter_smooth",
    "scb",
    "sd",
    "segments",
    "seq",
    "seq_along",
    "seq_len",
    "set_seed",
    "signif",
    "simchirp",
    "simex",
    "simulate",
    "sjpi",
    "smoothEnds",
    "smooth_lf",
    "smooth_spline",
    "smoother_matrix",
    "smoother_risk",
    "snip_tree",
    "sort",
    "spline_smooth",
    "strheight",
    "strwidth",
    "summary",
    "supsmu",
    "svg",
    "svm",
    "table",
    "tapply",
    "terrain_colors",
    "tex",
    "text",
    "text_tree",
    "threshold",
    "tile_tree",
    "title",
    "topo_colors",
    "trans3d",
    "tree",
    "tree_control",
    "truehist",
    "truncated_power_basis",
    "tune",
    "tune_control",
    "tune_svm",
    "ucv",
    "unique",
    "uniroot",
    "update",
    "var",
    "variance_function",
    "vcov",
    "wavelet_regression",
    "wd",
    "weighted_mean",
    "which",
    "which_max",
    "which_min",
    "width_SJ",
    "wr",
    "wst",
    "xbar",
]

_publish({name: globals()[name] for name in [*__all__, "df"]})
