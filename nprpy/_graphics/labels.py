"""Labels, which are plain text unless `tex` marks them as mathematics."""

from typing import TYPE_CHECKING

import numpy as np

from nprpy._core.coerce import to_column
from nprpy._core.printing import label
from nprpy._core.signature import r_call
from nprpy._graphics.threads import drawing_lock

if TYPE_CHECKING:
    from matplotlib.font_manager import FontProperties
    from matplotlib.text import Text


class Tex(str):
    """A label in which matplotlib may read mathematics."""

    __slots__ = ()


@r_call()
def tex(text: str) -> str:
    r"""Mark a label as mathematics, where R would use ``expression``.

    Parameters
    ----------
    text : str
        Text with matplotlib's TeX between dollar signs.

    Returns
    -------
    str
        A label for any drawing call, alone or in a list. Text made from it is plain again.

    Examples
    --------
    >>> from nprpy import plot, tex
    >>> plot([1, 3, 2], xlab=tex(r"multipole $\ell$"), ylab=tex(r"$C_\ell$"), main="Cost in $")
    """
    from matplotlib.font_manager import FontProperties

    if not isinstance(text, str):
        raise TypeError(f"'text' must be one string, not {text!r}")
    try:  # now, or the mistake would come to light only when the page is shown or saved
        with drawing_lock:
            text_width(Tex(text), FontProperties())
    except ValueError as error:
        raise ValueError(f"'text' is not mathematics that matplotlib can set:{error}") from None
    return Tex(text)


def markup(text: str) -> str:
    """A label for where matplotlib always looks for mathematics: ticks, legends and contours."""
    import matplotlib as mpl

    plain = not isinstance(text, Tex) and mpl.rcParams["text.parse_math"]
    return text.replace("$", r"\$") if plain else text


def set_label(artist: "Text", text: str) -> None:
    """Give a text its words, to be read as mathematics only if they are marked so."""
    artist.set(text=text, parse_math=isinstance(text, Tex), usetex=False)


def text_width(text: str, font: "FontProperties") -> float:
    """The width in points of the longest line of a label."""
    from matplotlib.textpath import text_to_path

    def width(line: str) -> float:
        dollars = line.count("$") - line.count(r"\$")
        is_math = isinstance(text, Tex) and dollars > 0 and dollars % 2 == 0
        return text_to_path.get_text_width_height_descent(line, font, ismath=is_math)[0]

    return max(map(width, text.split("\n")))


def function_label(function: object, argument: str = "x") -> str:
    """What stands for a function where R would show its expression."""
    return f"{getattr(function, '__name__', 'f').replace('<lambda>', 'f')}({argument})"


def plain_texts(value: object, name: str) -> list[str | None]:
    """Labels as R's ``as.character`` spells them; None for a missing one."""
    if callable(value) or isinstance(value, str):
        value = [value]
    if isinstance(value, list | tuple):
        value = [function_label(cell) if callable(cell) else cell for cell in value]
    else:
        value = np.asarray(to_column(value, name)).ravel(order="F").tolist()
    return [
        cell if isinstance(cell, Tex) else None if cell is None or cell != cell else label(cell)
        for cell in value
    ]


def title_text(value: object, name: str) -> str:
    """Labels as the lines of one title."""
    lines = [text for text in plain_texts(value, name) if text is not None]
    if any(isinstance(line, Tex) for line in lines):
        return Tex("\n".join(map(markup, lines)))
    return "\n".join(lines)
