"""The notebooks run on their stand-in data, and are stored as run on the real files."""

import shutil
from pathlib import Path

import nbformat
import pytest
from nbclient import NotebookClient

FOLDER = Path(__file__).parents[1] / "notebooks"
STAND_IN = "is a simulated stand-in"

each_notebook = pytest.mark.parametrize(
    "path", sorted(FOLDER.glob("*.ipynb")), ids=lambda path: path.stem
)


def code_cells(notebook):
    return [cell for cell in notebook.cells if cell.cell_type == "code"]


def figures(cell):
    return sum("image/png" in output.get("data", {}) for output in cell.outputs)


def printed(cell, stream="stdout"):
    return "".join(output.text for output in cell.outputs if output.get("name") == stream)


@pytest.mark.slow
@each_notebook
def test_a_notebook_runs_on_the_stand_ins(path, tmp_path, monkeypatch):
    monkeypatch.delenv("NPRPY_DATA", raising=False)
    monkeypatch.delenv("MPLBACKEND")
    monkeypatch.setenv("PYTHONPATH", str(FOLDER.parent))
    shutil.copy(FOLDER / "tutorial.py", tmp_path)
    notebook = nbformat.read(path, as_version=4)
    stored_figures = [figures(cell) for cell in code_cells(notebook)]

    NotebookClient(notebook, timeout=600).execute(cwd=tmp_path)

    assert [figures(cell) for cell in code_cells(notebook)] == stored_figures
    for cell in code_cells(notebook):
        assert printed(cell).count(STAND_IN) == cell.source.count("data_file(")


@each_notebook
def test_a_notebook_is_stored_as_run_on_the_real_files(path):
    cells = code_cells(nbformat.read(path, as_version=4))
    assert [cell.execution_count for cell in cells] == list(range(1, len(cells) + 1))
    assert any(map(figures, cells))
    for cell in cells:
        assert "error" not in [output.output_type for output in cell.outputs]
        assert not printed(cell, "stderr")
        assert STAND_IN not in printed(cell)
