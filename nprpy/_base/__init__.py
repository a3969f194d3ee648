"""Base R's vectors, factors, tables, summaries and file readers."""

from nprpy._base.conversions import (
    as_character,
    as_integer,
    as_matrix,
    as_numeric,
    as_vector,
    paste,
    paste0,
)
from nprpy._base.factors import as_factor, droplevels, factor, levels, nlevels, relevel
from nprpy._base.frames import as_data_frame, data_frame, expand_grid
from nprpy._base.interpolation import approx
from nprpy._base.logic import complete_cases, ifelse, is_na, which, which_max, which_min
from nprpy._base.matrices import cbind, diag, matrix, outer, rbind
from nprpy._base.missing import na_exclude, na_fail, na_omit, na_pass
from nprpy._base.moments import cor, cov, mean, sd, var, weighted_mean
from nprpy._base.naming import make_names
from nprpy._base.ordering import duplicated, order, rank, rev, sort, unique
from nprpy._base.quantiles import IQR, fivenum, mad, median, quantile
from nprpy._base.reading.readers import read_csv, read_csv2, read_delim, read_table
from nprpy._base.searches import optimize, uniroot
from nprpy._base.shape import (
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
from nprpy._base.summaries import summary
from nprpy._base.tables import addmargins, prop_table, table, tapply
from nprpy._base.ticks import pretty
from nprpy._base.transforms import cut, scale, signif
from nprpy._base.vectors import c, numeric, rep, seq, seq_along, seq_len

__all__ = [
    "IQR",
    "addmargins",
    "approx",
    "as_character",
    "as_data_frame",
    "as_factor",
    "as_integer",
    "as_matrix",
    "as_numeric",
    "as_vector",
    "attributes",
    "c",
    "cbind",
    "colnames",
    "complete_cases",
    "cor",
    "cov",
    "cut",
    "data_frame",
    "diag",
    "dim",
    "dimnames",
    "droplevels",
    "duplicated",
    "expand_grid",
    "factor",
    "fivenum",
    "ifelse",
    "is_na",
    "length",
    "levels",
    "mad",
    "make_names",
    "matrix",
    "mean",
    "median",
    "na_exclude",
    "na_fail",
    "na_omit",
    "na_pass",
    "names",
    "ncol",
    "nlevels",
    "nrow",
    "numeric",
    "optimize",
    "order",
    "outer",
    "paste",
    "paste0",
    "pretty",
    "prop_table",
    "quantile",
    "rank",
    "rbind",
    "read_csv",
    "read_csv2",
    "read_delim",
    "read_table",
    "relevel",
    "rep",
    "rev",
    "rownames",
    "scale",
    "sd",
    "seq",
    "seq_along",
    "seq_len",
    "signif",
    "sort",
    "summary",
    "table",
    "tapply",
    "unique",
    "uniroot",
    "var",
    "weighted_mean",
    "which",
    "which_max",
    "which_min",
]
