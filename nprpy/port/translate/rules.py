"""What becomes of each of R's names that nprpy does not export under the same one."""

import string


def _words(text: str) -> frozenset[str]:
    return frozenset(text.split())


CONSTANTS = {"TRUE": "True", "FALSE": "False", "NULL": "None", "Inf": "{np}.inf"}
CONSTANTS |= dict.fromkeys(["NA", "NaN", "NA_real_", "NA_integer_"], "{np}.nan")
#: Variables of base R, which a script may assign over.
BUILT_IN = {"T": "True", "F": "False", "pi": "{np}.pi"}
BUILT_IN["letters"] = f"{{np}}.array([*{string.ascii_lowercase!r}], object)"
BUILT_IN["LETTERS"] = f"{{np}}.array([*{string.ascii_uppercase!r}], object)"
_MONTHS = "January February March April May June July August September October November December"
BUILT_IN["month.name"] = f"{{np}}.array({_MONTHS.split()}, object)"
BUILT_IN["month.abb"] = f"{{np}}.array({[name[:3] for name in _MONTHS.split()]}, object)"

#: Element-wise functions, with NumPy's name.
MATHS = {
    name: name
    for name in _words("sin cos tan sinh cosh tanh exp expm1 log1p log2 log10 sqrt abs sign floor")
}
MATHS |= {"trunc": "trunc", "ceiling": "ceil", "asin": "arcsin", "acos": "arccos", "atan": "arctan"}

#: The helpers that are spelt as in R, with underscores for dots.
_AS_IN_R = _words("""
    prod pmax pmin cumsum cumprod cummax cummin diff log factorial choose gamma lgamma beta atan2
    t crossprod solve qr.solve mahalanobis rowSums colSums rowMeans colMeans drop array gl
    head tail union setdiff intersect match setNames unname subset split ave sweep
    is.null is.finite is.numeric is.character is.factor as.logical xor isTRUE all.equal identical
    lapply sapply vapply mapply Vectorize apply replicate do.call unlist integer character logical
    cat message warning stop stopifnot writeLines write.csv capture.output
    sprintf formatC nchar toupper tolower substr strsplit grep grepl sub gsub
""")
#: Those that end in an underscore, since Python or nprpy has another function of that name.
_TAKEN = _words("sum max min range any all round print format str names levels")
#: The function of `nprpy.port` for each of R's.
HELPERS = {name: name.replace(".", "_") for name in _AS_IN_R}
HELPERS |= {name: f"{name}_" for name in _TAKEN}
HELPERS |= {"c": "combined", "vector": "vector_of", "as.formula": "formula_from"}
HELPERS |= {"rownames": "row_names", "row.names": "row_names", "colnames": "column_names"}
HELPERS |= {"print.default": "print_"}

#: nprpy's functions that need `adapted` for a list, for NULL or for a logical with NA.
ADAPTED = _words("""
    rep rev sort unique na.omit as.vector matrix ifelse tapply
    as.character paste paste0 factor as.factor dimnames make.names dist
""")

_VECTOR_OR_MATRIX: list[tuple[int, ...]] = [(1,), (2,)]
_BESIDE_A_SCALAR: list[tuple[int, ...]] = [(0, 1), (1, 0), (2, 0)]
#: A helper's call in NumPy, for unnamed numbers without NA, by the rank of each argument.
_NUMPY_CALLS: list[tuple[str, str, list[tuple[int, ...]]]] = [
    ("sum_", "sum({0})", _VECTOR_OR_MATRIX),
    ("max_", "max({0})", _VECTOR_OR_MATRIX),
    ("min_", "min({0})", _VECTOR_OR_MATRIX),
    ("any_", "any({0})", _VECTOR_OR_MATRIX),
    ("all_", "all({0})", _VECTOR_OR_MATRIX),
    ("log", "log({0})", [(0,), *_VECTOR_OR_MATRIX]),
    ("pmax", "maximum({0}, {1})", _BESIDE_A_SCALAR),
    ("pmin", "minimum({0}, {1})", _BESIDE_A_SCALAR),
    ("cumsum", "cumsum({0})", [(1,)]),
    ("diff", "diff({0})", [(1,)]),
    ("t", "transpose({0})", [(2,)]),
    ("solve", "linalg.inv({0})", [(2,)]),
    ("solve", "linalg.solve({0}, {1})", [(2, 1), (2, 2)]),
    ("rowSums", "sum({0}, axis=1)", [(2,)]),
    ("colSums", "sum({0}, axis=0)", [(2,)]),
    ("rowMeans", "mean({0}, axis=1)", [(2,)]),
    ("colMeans", "mean({0}, axis=0)", [(2,)]),
]
IN_NUMPY: dict[tuple[str | int, ...], str] = {
    (helper, *ranks): "{np}." + call for helper, call, choices in _NUMPY_CALLS for ranks in choices
}

#: ``f(x) <- value``, as a helper and its further arguments.
REPLACEMENTS: dict[str, tuple[str, ...]] = {
    "names": ("renamed",),
    "rownames": ("renamed", "axis=0"),
    "row.names": ("renamed", "axis=0"),
    "colnames": ("renamed", "axis=1"),
    "levels": ("with_levels",),
    "diag": ("with_diagonal",),
    "dim": ("with_shape",),
    "dimnames": ("with_dimnames",),
}

#: Functions whose further arguments are data, named by their keyword or else by their text.
LABELLING = {
    "c": (),
    "cbind": (),
    "rbind": (),
    "table": ("exclude", "useNA", "dnn"),
    "data.frame": ("row.names", "check.names", "stringsAsFactors"),
    "expand.grid": ("stringsAsFactors", "KEEP.OUT.ATTRS"),
}
#: Their other options in R, which would be taken for data.
NOT_DATA = _words("""
    deparse.level use.names recursive stringsAsFactors make.row.names check.rows fix.empty.names
""")
#: Functions that would see a formula or a call as the text that it is in nprpy.
READING_LANGUAGE = _words("length as.character paste paste0 nchar rev lapply sapply is.character")
#: Calls whose value is passed through.
TRANSPARENT = _words("invisible suppressWarnings suppressMessages suppressPackageStartupMessages")
#: Arguments that a model evaluates in its data.
IN_DATA = {"subset", "weights", "w", "offset", "base", "cens"}
#: Functions whose whole numbers are at least 1.
FROM_ONE = _words("sample.int order which which.min which.max")
#: Functions whose whole numbers may be 0.
COUNTS = _words("nrow ncol length")
#: Functions that always make a new array or frame.
FRESH = _words("""
    c rep numeric matrix seq runif rnorm rexp rpois rbinom sample data.frame read.table read.csv
    cbind rbind list vector sapply replicate ifelse
""")
#: Functions that may draw random numbers.
DRAWING = _words("""
    runif rnorm rexp rgamma rchisq rt rpois rbinom rbart rclaw sample sample.int jitter set.seed
    knn knn.cv knn1 cv.tree tune tune.svm nnet simulate DJ.EX
""")
#: Functions whose value R does not print.
INVISIBLE = _words("""
    plot lines points text abline legend title axis box mtext par hist boxplot barplot image
    contour persp curve matplot matlines rug polygon segments arrows rect grid pairs qqnorm
    qqline truehist eqscplot scatter.smooth plot.new plot.tree text.tree plot.eval
    partition.tree tile.tree draw palette set.seed pdf png svg postscript dev.off print
    print.default cat message warning stop stopifnot str writeLines write.csv invisible
""")
#: The argument that names a file.
READS = dict.fromkeys(["read_table", "read_csv", "read_csv2", "read_delim", "readRDS"], "file")
WRITES = {"pdf": "file", "postscript": "file", "png": "filename", "svg": "filename"}
WRITES |= {"writeLines": "con", "write_csv": "file"}

#: The packages that nprpy follows.
PACKAGES = _words("""
    base stats graphics grDevices utils datasets methods splines MASS class nnet KernSmooth
    locfit tree wavethresh e1071 gam ks
""")
#: Names that another package would take for something else than nprpy's.
CLASHES = {"mgcv": ("gam", "s"), "ISLR2": ("Boston",), "VGAM": ("s",), "randomForest": ("tune",)}

NEVER_RUN = dict.fromkeys(["system", "system2", "shell", "pipe"], "reaches the shell")
NEVER_RUN |= dict.fromkeys(["install.packages", "update.packages"], "installs packages")
NEVER_RUN |= dict.fromkeys(["unlink", "file.remove", "file.rename"], "deletes files")

#: The nearest thing in nprpy to a package or a function that it lacks.
NEAREST = {
    **dict.fromkeys(["mgcv", "bam"], "gam, which is the gam package's, or fit_curve"),
    **dict.fromkeys(["rpart", "tune.rpart"], "tree"),
    **dict.fromkeys(["np", "npreg"], "local_polynomial"),
    "randomForest": "bagging",
    "gbm": "adaboost",
    "npudens": "kernel_density",
    "ggplot2": "plot",
    "aggregate": "tapply",
    "eigen": "NumPy's linalg.eigh, whose values rise",
    "optim": "optimize, or SciPy's optimize.minimize",
    "cv.glm": "cv_error",
    "sm.regression": "local_polynomial",
    "sm.density": "kernel_density",
    "load": 'x = load(file)["x"]',
}

#: Where nprpy gives another answer than R on purpose. docs/differences.md has the rest.
DIFFERENCES = {
    "nnet": "takes another path to a minimum, so fits agree only where that is unique",
    "smooth.spline": "does not stop at spar = 1.5, nor interpolate noise in a small sample",
    "tree": "scores splits rightly under unequal weights or Gini, and uses text predictors",
    "cv.tree": "grows its folds with the tree's own control",
    "svm": "still scales beside a constant column, and predicts a value for every row",
    "locfit": "fits directly beside a vertex that diverged",
    "kappa0": "measures the tube's length accurately on sparse data",
    "lscv": "adds the right tail of the integral, which R subtracts",
    **dict.fromkeys(
        _words("density density.lf bkde bkde2D kde2d lowess"), "stays right beside a far outlier"
    ),
    **dict.fromkeys(
        _words("bw.SJ bw.ucv bw.bcv width.SJ ucv bcv dpik dpih hpi Hpi kdeb"),
        "stays right beside a far outlier, and for rounded data",
    ),
    "confint": "solves for each limit of a glm, where R interpolates to about 1e-4",
    "regband": "runs the method that is named",
    "tune": "leaves incomplete rows out of the validation",
    "dpill": "does not change when x or y is shifted",
    "kde": "is never binned",
    "threshold": 'scales the thresholds of policy="sure" by level with σ',
    "makegrid": "rescales a t outside [0, 1]",
    "cmdscale": "fixes the sign of each column, which in R is an accident",
    "strwidth": "measures text in matplotlib's font",
    "identical": "does not tell whole numbers from doubles",
    "read.table": "finds the separator, decimal mark and title that R would misread",
    "read.csv": "finds the separator, decimal mark and title that R would misread",
}
