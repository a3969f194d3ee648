"""Record the values of an R script, and load them again."""

import json
import os
import shutil
import subprocess
import tempfile
from pathlib import Path
from typing import Any

import numpy as np

_FORMAT = 1


class Recording(dict[str, Any]):
    """An R script's values by name.

    A named list or data frame is a dict, and an unnamed list a list. A vector or matrix is an
    ndarray of the same shape: float for numbers and logicals, object for text and factors. A vector
    of one element is that element.

    Attributes
    ----------
    versions : dict
        The versions of R and of the packages that the script loaded.
    """

    versions: dict[str, str]


def record(
    script: str | os.PathLike[str],
    target: str | os.PathLike[str] | None = None,
    *,
    rscript: str | None = None,
) -> Recording:
    """Run an R script that ends in a named list, and store that list.

    Parameters
    ----------
    script : path
        It runs in its own folder.
    target : path, optional
        The JSON file to write: by default the script's name with ``.json``. It is replaced only
        if the script succeeds.
    rscript : str, optional
        R's ``Rscript`` program: by default ``$RSCRIPT``, or else the one on the path.

    Returns
    -------
    Recording
    """
    source = Path(script).resolve(strict=True)
    stored = source.with_suffix(".json") if target is None else Path(target)
    if stored.resolve() == source:
        raise ValueError("'target' is the script itself")
    name = rscript or os.environ.get("RSCRIPT", "Rscript")
    if (program := shutil.which(name)) is None:
        raise FileNotFoundError(f"recording needs R, and {name!r} is not found; pass rscript=")
    with tempfile.TemporaryDirectory(dir=stored.parent) as folder:
        draft = Path(folder).resolve() / stored.name
        command = [Path(program).absolute(), Path(__file__).with_name("recorder.R"), source, draft]
        run = subprocess.run(command, cwd=source.parent, capture_output=True, check=False)
        if run.returncode or not draft.exists():
            raise RuntimeError(
                f"R failed on {script}:\n{run.stderr.decode(errors='replace')[-2000:]}"
            )
        recording = load(draft)
        draft.replace(stored)
    return recording


def load(path: str | os.PathLike[str]) -> Recording:
    """Read what `record` stored. This needs no R.

    Parameters
    ----------
    path : path
        The JSON file, or the R script that it stands beside.

    Returns
    -------
    Recording
    """
    file = Path(path)
    if file.suffix.lower() == ".r":
        file = file.with_suffix(".json")
    content = json.loads(file.read_bytes())
    if not isinstance(content, dict) or not content.keys() >= {"format", "versions", "values"}:
        raise ValueError(f"{file} is not a recording of an R script")
    if content["format"] > _FORMAT:
        raise ValueError(f"{file} was recorded by a newer nprpy: upgrade nprpy to load it")
    recording = Recording(_decode(content["values"]))
    recording.versions = content["versions"]
    return recording


def _decode(value: Any) -> Any:
    if value is None:
        return None
    if isinstance(value, list):
        return [_decode(item) for item in value]
    if "fields" in value:
        return {name: _decode(item) for name, item in value["fields"].items()}
    cells = (
        np.array(value["text"], object) if "text" in value else np.array(value["numbers"], float)
    )
    return cells.item() if value["shape"] == [1] else cells.reshape(value["shape"], order="F")
