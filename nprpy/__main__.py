"""Fit a local linear regression to a table, and draw it with a simultaneous 95% band."""

import argparse
import sys
import warnings
from collections.abc import Callable
from pathlib import Path

import numpy as np
import pandas as pd

import nprpy as r
from nprpy._core.numbers import format_number
from nprpy._core.types import Floats
from nprpy._formula import model_frame, numeric_predictors
from nprpy._formula.syntax import variable_names

DEVICES: dict[str, Callable[[Path], None]] = {
    ".png": lambda file: r.png(file, 1200, 800, res=144),
    ".pdf": r.pdf,
    ".svg": r.svg,
    ".ps": r.postscript,
    ".eps": r.postscript,
}
# The tutorial's candidates, as multiples of the range of x.
BANDWIDTHS = 2 * 1.2 ** np.arange(-29.0, 1)
# A window widens to hold this many observations, so that none is empty across a gap.
FEWEST_NEIGHBOURS = 5


def spelt_as_in(formula: str, table: pd.DataFrame) -> pd.DataFrame:
    """The table, with a heading that differs from the formula's name only by case renamed."""
    names = variable_names(formula)
    for name in names.difference(table.columns):
        alike = [
            column for column in set(table.columns) - names if column.casefold() == name.casefold()
        ]
        if len(alike) == 1:
            table = table.rename(columns={alike[0]: name})
    return table


def observations(formula: str, table: pd.DataFrame) -> tuple[Floats, Floats, str, str]:
    frame = model_frame(formula, spelt_as_in(formula, table))
    design, response = numeric_predictors(frame), frame.outcome()
    if len(design.names) != 1:
        raise ValueError(f"the formula must have one predictor, but has {len(design.names)}")
    if len(np.unique(design.x)) < FEWEST_NEIGHBOURS:
        raise ValueError(
            f"{design.names[0]!r} must have {FEWEST_NEIGHBOURS} or more distinct values"
        )
    if dropped := len(table) - frame.n:
        warnings.warn(f"{dropped} rows with missing values are left out", stacklevel=1)
    return design.x[:, 0], response.numbers(), design.names[0], response.name


def analyse(x: Floats, y: Floats, xlab: str, ylab: str, figure: Path) -> None:
    alpha = r.cbind(FEWEST_NEIGHBOURS / len(x), BANDWIDTHS * np.ptp(x))
    best = alpha[r.which_min(r.gcvplot("y ~ x", {"x": x, "y": y}, alpha=alpha, deg=1).values)]
    fit = r.locfit_raw(x, y, alpha=best, deg=1)
    grid = np.linspace(x.min(), x.max(), 400)
    band = r.confidence_band(fit, grid, variance=r.variance_function(fit))

    DEVICES[figure.suffix.lower()](figure)
    r.plot(
        band, xlab=xlab, ylab=ylab, col="red3", main="Local linear fit and simultaneous 95% band"
    )
    r.dev_off()
    print(f"Local linear regression of {ylab} on {xlab}")
    print(f"n                   {len(x)}")
    print(f"bandwidth (GCV)     {format_number(best[1], 4)}")
    print(f"degrees of freedom  {format_number(fit.dp['df1'], 4)}")
    print(f"sigma hat           {format_number(r.rv(fit) ** 0.5, 4)}")
    print(f"critical value      {format_number(band.crit, 4)}")
    print(f"The band, which lets the variance change with {xlab}, is in {figure}")


def main(arguments: list[str] | None = None) -> None:
    parser = argparse.ArgumentParser(prog="python -m nprpy", description=__doc__)
    parser.add_argument("file", nargs="?", help="a table with a header (default: the mcycle data)")
    parser.add_argument("formula", nargs="?", help='such as "y ~ x"')
    parser.add_argument(
        "--out", type=Path, default="nprpy.png", metavar="FIGURE", help="default: %(default)s"
    )
    options = parser.parse_args(arguments)
    if options.file is not None and options.formula is None:
        parser.error('a formula, such as "y ~ x", must follow the file')
    if options.out.suffix.lower() not in DEVICES:
        parser.error(f"--out must end in one of {', '.join(DEVICES)}")
    try:
        with warnings.catch_warnings(record=True) as caught:
            table = r.data("mcycle") if options.file is None else r.read_table(options.file, True)
            analyse(*observations(options.formula or "accel ~ times", table), options.out)
    except (OSError, ValueError, TypeError, NotImplementedError) as error:
        sys.exit(f"nprpy: {error}")
    for warning in caught:
        print(f"nprpy: warning: {warning.message}", file=sys.stderr)


if __name__ == "__main__":
    main()
