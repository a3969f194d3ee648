"""R scripts as Python: ``python -m nprpy.port analysis.R``.

The functions here follow R on any operands, so their positions count from 1. Ported scripts import
them, and so can ports that are written by hand.
"""

from nprpy.port.runtime.lists import each, lapply, sapply, mapply, Vectorize, replicate, apply, combined, unlist, labelled, attach, assign, split, ave, sweep, vector_of, subset, column_number
from nprpy.port.runtime.numeric import sum_, prod, max_, min_, range_, any_, all_, pmax, pmin, cumsum, cumprod, diff, log, factorial, choose, round_, t, crossprod, solve, qr_solve, mahalanobis, rowSums, colSums, rowMeans, colMeans, drop, with_diagonal, head, tail, setdiff, intersect, is_null, is_finite, isTRUE, all_equal, identical, stopifnot
from nprpy.port.runtime.operators import op, negative, not_, is_true, span, matmul, match, is_in, maths
from nprpy.port.runtime.subscripts import subset_rows, at, item, field, masked, row_names, column_names, names_, replaced, with_item, renamed, with_levels
from nprpy.port.runtime.text import print_, capture_output, cat, message, warning, stop, str_, writeLines, write_csv, sprintf, format_, nchar, toupper, tolower, substr, grepl, grep, sub, gsub, formula_from
from nprpy.port.runtime.values import Expression

__all__ = ['Expression', 'Vectorize', 'all_', 'all_equal', 'any_', 'apply', 'assign', 'at', 'attach', 'ave', 'capture_output', 'cat', 'choose', 'colMeans', 'colSums', 'column_names', 'column_number', 'combined', 'crossprod', 'cumprod', 'cumsum', 'diff', 'drop', 'each', 'factorial', 'field', 'format_', 'formula_from', 'grep', 'grepl', 'gsub', 'head', 'identical', 'intersect', 'isTRUE', 'is_finite', 'is_in', 'is_null', 'is_true', 'item', 'labelled', 'lapply', 'log', 'mahalanobis', 'mapply', 'masked', 'match', 'maths', 'matmul', 'max_', 'message', 'min_', 'names_', 'nchar', 'negative', 'not_', 'op', 'pmax', 'pmin', 'print_', 'prod', 'qr_solve', 'range_', 'renamed', 'replaced', 'replicate', 'round_', 'rowMeans', 'rowSums', 'row_names', 'sapply', 'setdiff', 'solve', 'span', 'split', 'sprintf', 'stop', 'stopifnot', 'str_', 'sub', 'subset', 'subset_rows', 'substr', 'sum_', 'sweep', 't', 'tail', 'tolower', 'toupper', 'unlist', 'vector_of', 'warning', 'with_diagonal', 'with_item', 'with_levels', 'writeLines', 'write_csv']
