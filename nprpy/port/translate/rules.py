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

#: Element-wise functions, with NumPy's name.
MATHS = {
    name: name
    for name in _words("""
    sin cos tan sinh cosh tanh exp expm1 log1p log2 log10 sqrt abs sign floor trunc
""")
}
MATHS |= {"ceiling": "ceil", "asin": "arcsin", "acos": "arccos", "atan": "arctan"}

#: The functions of `nprpy.port` whose name is not R's with underscores for dots.
HELPERS = {
    name: f"{name}_"
    for name in _words("""
    sum max min range any all round print format str
""")
}
HELPERS |= {"c": "combined", "vector": "vector_of", "as.formula": "formula_from", "names": "names_"}
HELPERS |= {"rownames": "row_names", "row.names": "row_names", "colnames": "column_names"}
HELPERS["print.default"] = "print_"
HELPERS |= {
    name: name.replace(".", "_")
    for name in _words("""
    prod pmax pmin cumsum cumprod diff log factorial choose t crossprod solve qr.solve
    mahalanobis rowSums colSums rowMeans colMeans drop head tail setdiff intersect is.null
    is.finite isTRUE all.equal identical stopifnot match lapply sapply mapply Vectorize apply
    unlist split ave sweep cat message warning stop writeLines write.csv sprintf nchar toupper
    tolower substr grep grepl sub gsub replicate capture.output subset
""")
}

#: A helper's call in NumPy, for unnamed numbers without NA, by the rank of each argument.
IN_NUMPY: dict[tuple[str | int, ...], str] = {
    **{
        (f"{name}_", rank): f"{{np}}.{name}({{0}})"
        for name in ("sum", "max", "min")
        for rank in (1, 2)
    },
    **{(f"{name}_", rank): f"{{np}}.{name}({{0}})" for name in ("any", "all") for rank in (1, 2)},
    **{("log", rank): "{np}.log({0})" for rank in (0, 1, 2)},
    **{("pmax", *ranks): "{np}.maximum({0}, {1})" for ranks in ((0, 1), (1, 0), (0, 2), (2, 0))},
    **{("pmin", *ranks): "{np}.minimum({0}, {1})" for ranks in ((0, 1), (1, 0), (0, 2), (2, 0))},
    ("cumsum", 1): "{np}.cumsum({0})",
    ("diff", 1): "{np}.diff({0})",
    ("t", 2): "{np}.transpose({0})",
    ("solve", 2): "{np}.linalg.inv({0})",
    ("solve", 2, 1): "{np}.linalg.solve({0}, {1})",
    ("solve", 2, 2): "{np}.linalg.solve({0}, {1})",
    ("rowSums", 2): "{np}.sum({0}, axis=1)",
    ("colSums", 2): "{np}.sum({0}, axis=0)",
    ("rowMeans", 2): "{np}.mean({0}, axis=1)",
    ("colMeans", 2): "{np}.mean({0}, axis=0)",
}

#: ``f(x) <- value``, as a helper and its further arguments.
REPLACEMENTS: dict[str, tuple[str, ...]] = {
    "names": ("renamed",),
    "rownames": ("renamed", "axis=0"),
    "row.names": ("renamed", "axis=0"),
    "colnames": ("renamed", "axis=1"),
    "levels": ("with_levels",),
    "diag": ("with_diagonal",),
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
#: Calls whose value is passed through.
TRANSPARENT = {
    "invisible",
    "suppressWarnings",
    "suppressMessages",
    "suppressPackageStartupMessages",
}
#: Arguments that a model evaluates in its data.
IN_DATA = {"subset", "weights", "w", "offset", "base", "cens"}
#: Functions whose whole numbers are at least 1, and those that may be 0.
FROM_ONE, COUNTS = (
    {"sample.int", "order", "which", "which.min", "which.max"},
    {"nrow", "ncol", "length"},
)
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
    **dict.fromkeys(["randomForest"], "bagging"),
    **dict.fromkeys(["gbm"], "adaboost"),
    **dict.fromkeys(["np", "npreg"], "local_polynomial"),
    "npudens": "kernel_density",
    "ggplot2": "plot",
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
    "density": "stays right beside a far outlier",
    "bw.SJ": "stays right beside a far outlier, and for rounded data",
    "bw.ucv": "stays right for rounded data",
    "dpill": "does not change when x or y is shifted",
    "kde": "is never binned",
    "threshold": 'scales the thresholds of policy="sure" by level with σ',
    "makegrid": "rescales a t outside [0, 1]",
    "cmdscale": "fixes the sign of each column, which in R is an accident",
    "read.table": "finds the separator, decimal mark and title that R would misread",
    "read.csv": "finds the separator, decimal mark and title that R would misread",
}
