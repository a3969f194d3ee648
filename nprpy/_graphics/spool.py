"""The finished pages of a file device. They wait on disk until the file is replaced whole."""

import io
import os
import re
import shutil
import tempfile
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_PAGE_NUMBER = re.compile(r"%0?\d?d")
#: The resolution of what a vector file holds as an image: the largest clouds of points.
_IMAGE_DPI = 200
#: A device's size is exact, whatever the user's style says about saved figures.
_EXACT: Any = {"savefig.bbox": None, "savefig.transparent": False, "savefig.facecolor": "auto"}


class Spool:
    """Where a device's pages go. This one discards them."""

    #: Whether it can take no more pages.
    sealed = False

    def add(self, page: "Figure", *, last: bool) -> None:
        """Take a finished page."""

    def require_writable(self) -> None:
        """Raise if the destination is plainly out of reach."""

    def publish(self) -> None:
        """Write the files. After a failure this may be tried again."""

    def close(self) -> None:
        """Free the space on disk."""


class PageFiles(Spool):
    """A file for each page. If the name has no place for a number, the last page takes it."""

    def __init__(self, path: Path, kind: str) -> None:
        self.path, self.kind = path, kind
        self.store = tempfile.TemporaryFile()  # noqa: SIM115
        #: The start and length of each page in the store.
        self.extents: list[tuple[int, int]] = []

    def add(self, page: "Figure", *, last: bool) -> None:
        if last or _PAGE_NUMBER.search(self.path.name):
            self._render(page)

    def require_writable(self) -> None:
        self.path.parent.stat()

    def publish(self) -> None:
        for number, extent in enumerate(self.extents, 1):
            _replace(self._numbered(number), self._read(*extent))

    def close(self) -> None:
        self.store.close()

    def _render(self, page: "Figure") -> None:
        import matplotlib as mpl

        content = io.BytesIO()
        with mpl.rc_context(_EXACT):
            dpi = page.dpi if self.kind == "png" else _IMAGE_DPI
            page.savefig(content, format=self.kind, dpi=dpi)
        self.extents.append((self.store.seek(0, os.SEEK_END), self.store.write(content.getvalue())))
        self.store.flush()  # or a forked child would write the buffer too

    def _read(self, start: int, length: int) -> Iterator[bytes]:
        self.store.seek(start)
        for done in range(0, length, 2**20):
            yield self.store.read(min(2**20, length - done))

    def _numbered(self, page: int) -> Path:
        return self.path.with_name(_PAGE_NUMBER.sub(lambda found: found[0] % page, self.path.name))


class PostScriptDocument(PageFiles):
    """matplotlib writes one page at a time, so each is embedded in a document of several."""

    def add(self, page: "Figure", *, last: bool) -> None:
        self.size = b"%d %d" % tuple(72 * page.get_size_inches())
        self._render(page)

    def publish(self) -> None:
        if len(self.extents) > 1:
            _replace(self._numbered(1), self._document())
        else:
            super().publish()

    def _document(self) -> Iterator[bytes]:
        yield b"%%!PS-Adobe-3.0\n%%%%BoundingBox: 0 0 %s\n" % self.size
        yield b"%%%%Pages: %d\n%%%%EndComments\n" % len(self.extents)
        yield b"<< /PageSize [%s] >> setpagedevice\n" % self.size
        for number, extent in enumerate(self.extents, 1):
            yield b"%%%%Page: %d %d\n" % (number, number)
            yield b"/page_state save def\n%%BeginDocument: page\n"
            yield from self._read(*extent)
            yield b"\n%%EndDocument\npage_state restore\n"
        yield b"%%EOF\n"


class PdfDocument(PageFiles):
    """All pages in one PDF file."""

    def __init__(self, path: Path, kind: str) -> None:
        from matplotlib.backends.backend_pdf import PdfPages

        super().__init__(path, kind)
        self.document: Any = PdfPages(self.store)
        self.written_images: dict[Any, Any] = {}

    def add(self, page: "Figure", *, last: bool) -> None:
        import matplotlib as mpl

        with mpl.rc_context(_EXACT):
            self.document.savefig(page, dpi=_IMAGE_DPI)
        # matplotlib keeps every image until the end, some 6 MB for each large cloud of points, and
        # has no public way to write one sooner. If its internals change, they wait in memory.
        if (file := _image_holder(self.document)) is not None:
            file.writeImages()
            self.written_images |= {name: (None, name, at) for _, name, at in file._images.values()}
            file._images.clear()
        self.store.flush()

    def publish(self) -> None:
        if not self.sealed and self.document.get_pagecount():
            if (file := _image_holder(self.document)) is not None:
                file._images, file.writeImages = self.written_images, lambda: None
            self.document.close()
            self.extents, self.sealed = [(0, self.store.tell())], True
        super().publish()


def _image_holder(document: Any) -> Any:
    file: Any = getattr(document, "_file", None)
    known = isinstance(getattr(file, "_images", None), dict) and hasattr(file, "writeImages")
    return file if known else None


def _replace(path: Path, content: Iterable[bytes]) -> None:
    if (path.exists() and not path.is_file()) or not os.access(path.parent, os.W_OK):
        with path.open("wb") as stream:  # a device such as /dev/null, or no place for a draft
            stream.writelines(content)
        return
    draft = path.with_name(f".{path.name}.{os.getpid()}")
    try:
        with draft.open("wb") as stream:
            stream.writelines(content)
        if path.exists():
            shutil.copymode(path, draft)
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)
