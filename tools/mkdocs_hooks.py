"""MkDocs hooks: the notebooks as pages, and formulas as MathML."""

import html
import json
import re
from pathlib import Path

from latex2mathml.converter import convert
from mkdocs.structure.files import File

NOTEBOOKS = Path(__file__).resolve().parents[1] / "notebooks"


def _markdown(cell):
    source = "".join(cell["source"])
    if cell["cell_type"] == "markdown":
        return source
    parts = [f"```python\n{source}\n```"]
    for output in cell["outputs"]:
        data = output.get("data", {})
        if "image/png" in data:
            parts.append(f'<img src="data:image/png;base64,{"".join(data["image/png"]).strip()}">')
        elif text := "".join(output.get("text") or data.get("text/plain", "")):
            parts.append(f"```text\n{text.rstrip()}\n```")
    return "\n\n".join(parts)


def on_files(files, config):
    index = (NOTEBOOKS / "README.md").read_text(encoding="utf-8")
    index = re.sub(r"\[(.*?)\]\(\w+\.py\)", r"`\1`", index).replace(".ipynb)", ".md)")
    files.append(File.generated(config, "notebooks/index.md", content=index))
    for path in sorted(NOTEBOOKS.glob("*.ipynb")):
        cells = json.loads(path.read_text(encoding="utf-8"))["cells"]
        page = "\n\n".join(map(_markdown, cells))
        files.append(File.generated(config, f"notebooks/{path.stem}.md", content=page))
    return files


def on_page_markdown(markdown, page, **_):
    """The tests that hold each difference from R are for maintainers."""
    if page.file.src_uri != "differences.md":
        return markdown
    return re.sub(r"(?m)(?<=\|)[^|]*\|$", "", markdown)


def on_page_content(content, **_):
    """Browsers draw MathML themselves, so the manual loads no script from elsewhere."""

    def mathml(match):
        display = "block" if match[1] == "div" else "inline"
        return convert(html.unescape(match[2]), display=display)

    marked = r'<(div|span) class="arithmatex">\\[\[(](.*?)\\[\])]</\1>'
    return re.sub(marked, mathml, content, flags=re.DOTALL)
