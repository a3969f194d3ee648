"""What the notebooks share: the tutorial's data files, stand-ins for them, and page sizes."""

import io
import os
import warnings
from pathlib import Path
from tempfile import TemporaryDirectory

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
from IPython.display import Image, display

from nprpy import par

_scratch = TemporaryDirectory()

plt.rcParams.update({"figure.figsize": (8, 5), "figure.dpi": 80})
# A cell's temporary file name tells the reader nothing.
warnings.formatwarning = lambda message, category, *_: f"{category.__name__}: {message}\n"


def panels(rows: int, columns: int) -> None:
    """Start a page of small panels: ``par(mfrow=)``, with a size and margins to suit."""
    plt.figure(figsize=(10.5, rows * (3.9 if columns < 3 else 3.1)))
    par(mfrow=(rows, columns), mar=(4, 4, 2.5, 1), mgp=(2.4, 0.8, 0), cex=0.9)


def preview() -> None:
    """Show the page that is being drawn to a file."""
    picture = io.BytesIO()
    plt.savefig(picture, format="png", dpi=72, facecolor="white")
    display(Image(picture.getvalue()))


def data_file(name: str) -> Path:
    """The file in the folder NPRPY_DATA, or a simulated one of the same form if that is not set."""
    if folder := os.environ.get("NPRPY_DATA"):
        return Path(folder) / name
    print(f"NPRPY_DATA is not set, so {name} is a simulated stand-in.")
    path = Path(_scratch.name) / name
    _STAND_INS[name](path, np.random.default_rng(list(name.encode())))
    return path


def _spectrum(path: Path, rng: np.random.Generator) -> None:
    ell = np.arange(2, 901)
    peaks = 4800 * np.exp(-(((ell - 220) / 125) ** 2)) + 1500 * np.exp(-(((ell - 540) / 110) ** 2))
    se = 300 + 2500 * (ell / 700) ** 4
    power = rng.normal(900 + peaks, se)
    pd.DataFrame({"ell": ell, "Cl": power, "se": se}).to_csv(path, sep=" ", index=False)


def _galaxies(path: Path, rng: np.random.Generator, n: int = 4215) -> None:
    cluster = rng.choice(3, n, p=[0.15, 0.55, 0.3])
    velocity = np.abs(rng.normal(np.take([4500, 14500, 22000], cluster), 800 + 3000 * cluster**2))
    ascension, declination = rng.uniform(193, 216, n), rng.uniform(-38, -27, n)
    magnitude = rng.normal(6 + np.log(velocity + 500) + (np.abs(ascension - 202) < 2), 0.8)
    columns = {
        "RightAsc": ascension.round(3),
        "Declination": declination.round(3),
        "Magnitude": magnitude.round(2) * (rng.random(n) > 0.08),
        "Velocity": velocity.round(),
    }
    path.write_text("Simulated\ngalaxies\n" + pd.DataFrame(columns).to_csv(sep=" ", index=False))


def _heart(path: Path, rng: np.random.Generator, n: int = 462) -> None:
    men = pd.DataFrame(
        {
            "sbp": rng.normal(138, 20, n).round(),
            "tobacco": rng.exponential(3.6, n).round(2),
            "ldl": rng.gamma(5, 0.95, n).round(2),
            "adiposity": rng.normal(25, 7, n).round(2),
            "famhist": rng.choice(["Absent", "Present"], n),
            "typea": rng.normal(53, 10, n).round(),
            "obesity": rng.normal(26, 4, n).round(2),
            "alcohol": rng.exponential(17, n).round(2),
            "age": rng.integers(15, 65, n),
        }
    )
    risk = 0.07 * men.age + 0.1 * men.tobacco + 0.25 * men.ldl + (men.famhist == "Present") - 5.6
    men["chd"] = (risk > rng.logistic(size=n)).astype(int)
    men.to_csv(path, index_label="row.names")


def _digits(path: Path, rng: np.random.Generator, n: int = 300) -> None:
    """Rings for zeros and strokes for ones, on 16 by 16 pixels between -1 and 1."""
    digit = rng.integers(2, size=(n, 1))
    down, across = np.mgrid[-1:1:16j, -1:1:16j].reshape(2, -1)
    across = across + rng.normal(0, 0.15, (n, 1)) * down
    ring = np.hypot(across / rng.uniform(0.5, 0.9, (n, 1)), down) - 0.8
    ink = 2 * np.exp(-((np.where(digit, across, ring) / 0.2) ** 2)) - 1
    np.savetxt(path, np.hstack([digit, ink]), fmt="%.3g")


_STAND_INS = {
    "wmap.dat": _spectrum,
    "ShapleyGalaxy.dat": _galaxies,
    "sa.dat": _heart,
    "digits.train.gz": _digits,
    "digits.test.gz": _digits,
}
