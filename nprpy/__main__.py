"""Fit a curve to a table, and draw it with a simultaneous 95% band."""

import argparse
import contextlib
import datetime
import os
import re
import shutil
import sys
import textwrap
import warnings
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np
import pandas as pd

import nprpy as r
from nprpy._core.coerce import to_times
from nprpy._core.printing import format_number
from nprpy._core.types import Array, Floats
from nprpy._formula.syntax import variable_names
from nprpy._inference.band import Band
from nprpy._inference.curve import FittedCurve
from nprpy._rsyntax.tree import SourceError

DEVICES: dict[str, Callable[[Path], None]] = {
    ".png": lambda file: r.png(file, 1200, 800, res=144),
    ".pdf": r.pdf,
    ".svg": r.svg,
    ".ps": r.postscript,
    ".eps": r.postscript,
}
# The reader for a suffix, and the package that it needs.
READERS: dict[str, tuple[Callable[..., pd.DataFrame], str]] = {
    ".rds": (lambda file: only_frame([r.readRDS(file)]), "rdata"),
    ".rda": (lambda file: only_frame(r.load(file).values()), "rdata"),
    ".rdata": (lambda file: only_frame(r.load(file).values()), "rdata"),
    ".parquet": (pd.read_parquet, "pyarrow"),
    ".xlsx": (pd.read_excel, "openpyxl"),
    ".xlsm": (pd.read_excel, "openpyxl"),
    ".xls": (pd.read_excel, "xlrd"),
    ".dta": (pd.read_stata, "pandas"),
}
# The library's advice names its arguments. Here it names the flags, and omits what has none.
ADVICE = {
    r"'sep'(, 'quote', 'comment_char'| and 'quote')?": "--sep",
    r"(?<=pass )'skip'|(?<=and )'skip'|row_names=False .* or 'skip'": "--skip",
    r"'fileEncoding'": "--encoding",
    r"fileEncoding=": "--encoding ",
    r"dec=(?=')|^'dec' ": "--dec ",
    r"thousands=(?=')|^'thousands' ": "--thousands ",
    r"comment_char=(?=')": "--comment ",
    r"(?<=; )read it with .*": "give it the suffix of its format, or save it as CSV",
    r"; pass only=.*": "",
    r"convert it \(see na_strings=.*": "pass --na, --dec or --thousands, or remove it",
    r"is a factor \(with level '\d+[-/. ]\w+[-/. ]\d+.*": r"\g<0>; write dates as 2020-01-31",
    r" in 'data' or in the calling scope": "",
    r"give 'se'": "give --se",
    r", or note that (fill|flush)=.*|; if it is part of the text, pass quote=.*": "",
}
MOST_POINTS_DRAWN = 20_000
PINK = "#F5BCBC"


def only_frame(objects: Iterable[object]) -> pd.DataFrame:
    frames = [value for value in objects if isinstance(value, pd.DataFrame)]
    if len(frames) != 1:
        raise ValueError(f"it must hold one data frame, but holds {len(frames)}")
    return frames[0]


def read(options: argparse.Namespace) -> pd.DataFrame:
    flags = ("skip", "sep", "dec", "thousands", "comment", "na", "encoding")
    given = {flag: value for flag in flags if (value := vars(options)[flag]) is not None}
    suffix = Path(options.file or "").suffix.lower()
    if options.file is not None and suffix not in READERS:
        missing = ["NA", "", *given.pop("na", [])]
        given = {{"comment": "comment_char"}.get(flag, flag): given[flag] for flag in given}
        return r.read_table(options.file, True, na_strings=missing, **given)
    names = {"skip": "skiprows", "dec": "decimal", "na": "na_values"} if ".xls" in suffix else {}
    for flag in sorted(given.keys() - names):
        raise ValueError(f"--{flag} does not apply to {options.file or 'the bundled data'}")
    if options.file is None:
        return pd.DataFrame(r.data("mcycle"))
    reader, package = READERS[suffix]
    try:
        table = reader(options.file, **{names[flag]: value for flag, value in given.items()})
    except ImportError:
        raise ValueError(f"to read {suffix} files, run: pip install -U {package}") from None
    except Exception as error:  # each reader has errors of its own
        raise ValueError(f"cannot read {options.file}: {error}") from error
    indexed = table.index.name not in (None, *table.columns)
    return table.reset_index(drop=not indexed).dropna(how="all").rename(columns=str)


def heading(name: str, table: pd.DataFrame) -> str | None:
    """The heading that is `name`, or else the only one that is but for case and punctuation."""
    wanted, *plain = (made.casefold() for made in r.make_names([name, *table.columns]))
    alike = [column for column, made in zip(table.columns, plain, strict=True) if made == wanted]
    return name if name in table else alike[0] if len(alike) == 1 else None


def with_times(column: pd.Series) -> pd.Series:
    """The column, as times if it starts with an ISO date; in UTC if they have offsets."""
    first = next(iter(column.dropna()), None)
    if type(first) is datetime.date:
        return pd.to_datetime(column)
    if not (isinstance(first, str) and re.fullmatch(r"\d{4}-\d\d(-\d\d([T ].+)?)?", first)):
        return column
    times = pd.to_datetime(column, format="ISO8601", errors="coerce", utc=True)
    zoned = column.dropna().str.contains(r"[T ]\d.*[Z+-]")
    for cell in column.dropna()[times[column.notna()].isna() | (zoned != zoned.iloc[0])]:
        raise ValueError(f"{column.name!r} holds {cell!r}, which is no ISO date like {first!r}")
    return times if zoned.iloc[0] else times.dt.tz_localize(None)


def fitted_curve(formula: str, table: pd.DataFrame, se_name: str | None) -> FittedCurve:
    """`fit_curve`, after the columns that the formula names are made ready in `table`."""
    for name in variable_names(formula):
        if (found := heading(name, table)) and found not in variable_names(formula) - {name}:
            table[name] = with_times(table[found])
    if se_name is not None and (found := heading(se_name, table)) is None:
        raise ValueError(f"--se names no column: {se_name!r} is not among {list(table.columns)}")
    return r.fit_curve(formula, table, se=None if se_name is None else table[found])


def grid(fit: FittedCurve) -> Floats:
    """Points that are close where the data are, as the curve's detail is, and that cross gaps."""
    distinct = np.unique(fit.x)
    ranks = np.linspace(0, len(distinct) - 1, 200 + 10 * int(fit.df))
    among = np.interp(ranks, np.arange(len(distinct)), distinct)
    points = np.append(among, fit._axis.backward(np.linspace(0, 1, 200)[1:-1]))
    for step in (fit._time_unit, 1) if fit._time_unit else ():
        if not (distinct % step).any():  # whole days, or else whole seconds, stay whole
            return np.unique(step * np.round(points / step))
    return np.unique(points)


def as_read(x: Floats, fit: FittedCurve) -> Array:
    return to_times(x, fit._time_unit) if fit._time_unit else x


def band_table(fit: FittedCurve, band: Band, source: pd.DataFrame) -> pd.DataFrame:
    name = fit._axis_labels()[0]
    table = pd.DataFrame({"fit": band.fit, "lower": band.lower, "upper": band.upper})
    x: pd.Series[Any] = pd.Series(as_read(band.x, fit))
    if name in source and isinstance(dtype := source[name].dtype, pd.DatetimeTZDtype):
        x = x.dt.tz_localize("UTC").dt.tz_convert(dtype.tz)
    if name in table:
        warnings.warn(f"the table calls the predictor {name + '.x'!r}", stacklevel=1)
        name += ".x"
    table.insert(0, name, x)
    return table


def draw(fit: FittedCurve, band: Band) -> None:
    """One panel; or two, if far values of x would squeeze the rest into a corner of it."""
    low, high = np.quantile(fit.x, [0.1, 0.9])
    bulk = fit.x[(fit.x >= 2 * low - high) & (fit.x <= 2 * high - low)]
    views = {"Fit and simultaneous 95% band": fit.x}
    if 0 < np.ptp(bulk) < np.ptp(fit.x) / 4:
        views = {"Simultaneous 95% band, far x left out": bulk, "All data": fit.x}
    r.par(mfrow=(len(views), 1), mar=(4, 4, 2.5, 1), mgp=(2.4, 0.8, 0))
    xlab, ylab = fit._axis_labels()
    for title, values in views.items():
        ends = np.array([values.min(), values.max()])
        rows, at = (np.flatnonzero((x >= ends[0]) & (x <= ends[1])) for x in (fit.x, band.x))
        if len(rows) > MOST_POINTS_DRAWN:
            rows = np.random.default_rng(0).choice(rows, MOST_POINTS_DRAWN, replace=False)
            title += f" ({len(rows):,} points)"
        x, y, outline = fit.x[rows], fit.y[rows], np.append(band.lower[at], band.upper[at][::-1])
        # Across a gap the band can swell far beyond the data, which should keep the panel.
        heights = np.append(y, outline.clip(y.min() - np.ptp(y) / 2, y.max() + np.ptp(y) / 2))
        limits = [heights.min(), heights.max()]
        r.plot(as_read(ends, fit), limits, type="n", xlab=xlab, ylab=ylab, main=title)
        r.polygon(np.append(band.x[at], band.x[at][::-1]), outline, col=PINK, border=PINK)
        r.points(x, y, pch=20, col="gray45", cex=float(np.clip(10 / len(x) ** 0.5, 0.1, 1)))
        r.lines(band.x[at], band.fit[at], col="red3", lwd=1.5)


@contextlib.contextmanager
def draft_of(path: Path) -> Iterator[Path]:
    """A file that takes the place of `path` only if the block succeeds."""
    with TemporaryDirectory(dir=path.parent, prefix=".nprpy") as folder:
        yield (draft := Path(folder, "draft"))
        if path.exists():
            shutil.copymode(path, draft)
        draft.replace(path)


def run(options: argparse.Namespace) -> None:
    table = read(options)
    for cell in table.tail(1).to_numpy().flat:
        if re.fullmatch(r"(grand )?totals?:?", str(cell), re.IGNORECASE):
            raise ValueError(f"the last row holds {cell!r}, and would be fitted as data; remove it")
    columns = textwrap.shorten(", ".join(table.columns), 200)
    try:
        fit = fitted_curve(options.formula or "accel ~ times", table, options.se)
    except SourceError as error:
        raise ValueError(
            f"in {error.source!r}, {error.cause}\n(the header was read as: {columns})"
        ) from error
    if dropped := len(table) - len(fit.y):
        warnings.warn(f"{dropped} rows with missing values are left out", stacklevel=1)
    band = r.confidence_band(fit, grid(fit))
    with contextlib.ExitStack() as drafts:
        if options.table:
            draft = drafts.enter_context(draft_of(options.table.resolve()))
            band_table(fit, band, table).to_csv(draft, index=False)
        DEVICES[options.out.suffix.lower()](drafts.enter_context(draft_of(options.out.resolve())))
        drafts.callback(r.dev_off)
        draw(fit, band)
    print(fit)
    print(f"Critical value of the simultaneous 95% band: {format_number(band.crit, 4)}")
    print("Written:", ", ".join(str(path) for path in (options.out, options.table) if path))


def parse(arguments: list[str] | None) -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="python -m nprpy", description=__doc__)
    add: Callable[..., Any] = parser.add_argument
    add("file", nargs="?", help="text with a header, R, Parquet, Excel, Stata (default: mcycle)")
    add("formula", nargs="?", help='such as "y ~ x"')
    add("--se", metavar="COLUMN", help="the standard error of each y (default: estimated)")
    add("--out", type=Path, default="nprpy.png", metavar="FIGURE", help="default: %(default)s")
    add("--table", type=Path, metavar="FILE.csv", help="also write x, fit, lower and upper")
    add("--skip", type=int, metavar="N", help="the number of lines above the header")
    add("--sep", type=lambda text: text.replace(r"\t", "\t"), help=r"the separator; \t is a tab")
    add("--dec", help="the decimal mark")
    add("--thousands", metavar="MARK", help="the mark that groups digits")
    add("--comment", metavar="SIGN", help="the sign that starts a comment; '' for none")
    add("--na", action="append", metavar="TEXT", help="a further mark of a missing value")
    add("--encoding", help="such as cp1252 (default: UTF-8)")
    options = parser.parse_intermixed_args(arguments)
    if options.file is not None and options.formula is None:
        parser.error('a formula, such as "y ~ x", must follow the file')
    source = Path(options.file or "").expanduser()
    for flag, path, suffixes in (
        ("--out", options.out, DEVICES),
        ("--table", options.table, [".csv"]),
    ):
        if path is None:
            continue
        if path.suffix.lower() not in suffixes:
            parser.error(f"{flag} must end in {' or '.join(suffixes)}")
        if path.is_dir() or not path.parent.is_dir():
            parser.error(f"{flag} must be a file in a folder that exists, but is {path}")
        if path.exists() and source.exists() and path.samefile(source):
            parser.error(f"{flag} would overwrite the input, {options.file}")
        if not os.access(path if path.exists() else path.parent, os.W_OK):
            parser.error(f"{flag} cannot write {path}: permission denied")
    return options


def main(arguments: list[str] | None = None) -> None:
    options = parse(arguments)
    try:
        with warnings.catch_warnings(record=True) as caught:
            run(options)
    except (OSError, ValueError, TypeError, NotImplementedError) as error:
        message = " ".join(str(error).splitlines())
        for advice, flag in ADVICE.items():
            message = re.sub(advice, flag, message)
        sys.exit(f"nprpy: {message}")
    for warning in caught:
        print(f"nprpy: warning: {warning.message}", file=sys.stderr)


if __name__ == "__main__":
    main()
