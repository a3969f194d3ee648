"""R's rules for the names of columns."""

import re
import unicodedata
from collections.abc import Sequence

import numpy as np

from nprpy._base.values import labels_of
from nprpy._core import checks
from nprpy._core.signature import r_call
from nprpy._core.types import Data

_RESERVED = frozenset(
    "if else repeat while function for in next break TRUE FALSE NULL Inf NaN NA NA_integer_ "  # noqa: SIM905
    "NA_real_ NA_character_ NA_complex_".split()
)
# Names are repaired all at once, each behind a null character.
_BAD_START = re.compile(r"\0(?![^\W\d_]|\.(?!\d))")
_NOT_ALLOWED = re.compile(r"[^\w.\0]")
_ASCII_DOTS = {code: "." for code in range(128) if _NOT_ALLOWED.match(chr(code))}


def _replacement(found: re.Match[str]) -> str:
    """A dot, except for the marks that are parts of letters in many scripts."""
    return found[0] if unicodedata.category(found[0])[0] == "M" else "."


def _syntactic(names: Sequence[str]) -> list[str]:
    text = _BAD_START.sub("\0X", "\0".join(["", *names])).translate(_ASCII_DOTS)
    made = (text if text.isascii() else _NOT_ALLOWED.sub(_replacement, text)).split("\0")
    if len(made) > len(names) + 1:
        return _syntactic([name.replace("\0", "?") for name in names])
    del made[0]
    return (
        made if _RESERVED.isdisjoint(made) else [name + "." * (name in _RESERVED) for name in made]
    )


def valid_names(names: Sequence[str]) -> list[str]:
    """Syntactic, distinct names. Among equals, one that needed no repair stays as it is."""
    made = _syntactic(names)
    hashes = np.fromiter(map(hash, made), np.int64, len(made))  # far smaller than a set
    hashes.sort()
    if (hashes[1:] != hashes[:-1]).all():
        return made
    in_use, claimed = set(made), set()
    suffixes: dict[str, int] = {}
    for i in sorted(range(len(made)), key=lambda i: made[i] != names[i]):
        stem = made[i]
        if stem in claimed:
            while made[i] in in_use:
                suffixes[stem] = suffixes.get(stem, 0) + 1
                made[i] = f"{stem}.{suffixes[stem]}"
            in_use.add(made[i])
        claimed.add(stem)
    return made


@r_call("base::make.names", lacks=("allow_",))
def make_names(names: Data, unique: bool = False) -> list[str]:
    """Text as valid R names, as R's ``make.names``; with `unique`, repeats are numbered.

    Examples
    --------
    >>> from nprpy import make_names
    >>> make_names(["2nd", "my name", "x", "x"], unique=True)
    ['X2nd', 'my.name', 'x', 'x.1']
    """
    given = labels_of(names, "names")
    return valid_names(given) if checks.flag(unique, "unique") else _syntactic(given)
