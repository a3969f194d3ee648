"""The manual's examples run, and what it says about the code is so."""

import re
from pathlib import Path

import pytest

import nprpy
from tools import manual

ROOT = Path(__file__).parents[2]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").rglob("*.md"))]


def text_of(page):
    return page.read_text(encoding="utf-8")


def examples(page):
    return re.findall(r"^```python\n(.*?)^```", text_of(page), flags=re.DOTALL | re.MULTILINE)


@pytest.mark.slow
@pytest.mark.parametrize("page", [*filter(examples, PAGES)], ids=lambda page: page.name)
def test_examples_run(page, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    scope = {"__name__": "manual"}
    for example in examples(page):
        exec(compile(example, page.name, "exec"), scope)


def test_every_public_name_has_a_reference_entry():
    listed = re.findall(r"^::: nprpy\.(\w+)$", "\n".join(map(text_of, PAGES)), flags=re.MULTILINE)
    assert set(nprpy.__all__) - set(listed) == set()


def test_every_difference_from_r_names_a_test_that_exists():
    tests = "\n".join(map(text_of, (ROOT / "tests").rglob("test_*.py")))
    rows = re.findall(r"^\| (?!R \|).*$", text_of(ROOT / "docs/differences.md"), flags=re.MULTILINE)
    assert rows
    for row in rows:
        names = re.findall(r"\btest_\w+", row)
        assert names, row
        assert [name for name in names if f"def {name}(" not in tests] == []


@pytest.mark.parametrize("name", manual.PAGES)
def test_generated_pages_are_current(name):
    assert text_of(ROOT / "docs" / name) == manual.PAGES[name](), "run python tools/manual.py"
