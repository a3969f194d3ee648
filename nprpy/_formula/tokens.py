"""The words of a formula, and their spelling as R prints them."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from nprpy._core.printing import label

MOST_NESTED = 50

_WORD = re.compile(
    r"""\s*(?:
      (?P<number>(?:\d+\.?\d*|\.\d+)(?:[eE][-+]?\d+)?L?)
    | (?P<name>(?:[^\W\d]|\.(?=[\w.]))[\w.]*(?:\$[\w.]+)*)
    | (?P<quoted>`[^`]+`)
    | (?P<text>"(?:[^"\\\n]|\\.)*"|'(?:[^'\\\n]|\\.)*')
    | (?P<sign>%in%|%/%|%%|\*\*|//|[=!<>]=|&&|\|\||[-+*/^:~()\[\],=<>&|!%.$])
    )""",
    re.VERBOSE,
)
_WORD_SIGNS = {"and", "or", "not"}
_SPACED = {"+", "-", "*", "=", "==", "!=", "<", ">", "<=", ">=", "&", "|", "~", "%in%", "and", "or"}
_R_SPELLING = {"True": "TRUE", "False": "FALSE", "None": "NULL", "**": "^", ",": ", ", "not": "!"}


class Token(NamedTuple):
    """A number, name, quoted name, text or sign, and how deep in brackets it stands."""

    kind: str
    text: str
    depth: int

    @property
    def ends_value(self) -> bool:
        return self.kind != "sign" or self.text in ")]."

    @property
    def name(self) -> str:
        """The variable that a name stands for, with R's ``d$x`` as ``d.x``."""
        return self.text[1:-1] if self.kind == "quoted" else self.text.replace("$", ".")


def syntax_error(source: str, cause: str) -> ValueError:
    shown = source if len(source) <= 200 else source[:200] + "..."
    return ValueError(f"cannot read the formula {shown!r}: {cause}")


def tokenize(source: str) -> list[Token]:
    """The words of `source`, whose brackets must match."""
    tokens: list[Token] = []
    closers: list[str] = []
    position, end = 0, len(source.rstrip())
    while position < end:
        if (match := _WORD.match(source, position)) is None:
            raise syntax_error(source, f"unexpected {source[position:].strip()[:10]!r}")
        position, kind = match.end(), str(match.lastgroup)
        text = match[kind]
        if text in (")", "]") and (not closers or closers.pop() != text):
            raise syntax_error(source, f"unmatched {text!r} at character {position}")
        tokens.append(Token("sign" if text in _WORD_SIGNS else kind, text, len(closers)))
        if text in ("(", "["):
            closers.append(")" if text == "(" else "]")
            if len(closers) > MOST_NESTED:
                raise syntax_error(
                    source,
                    f"brackets are nested past the limit of {MOST_NESTED}; split the term up",
                )
    if closers:
        raise syntax_error(source, f"a closing {closers[-1]!r} is missing")
    return tokens


def deparse(tokens: Sequence[Token]) -> str:
    """The tokens as R writes them in a term's name: ``bs(x,df=5)`` is ``bs(x, df = 5)``."""
    parts = []
    for i, token in enumerate(tokens):
        if token.kind == "number" and not token.text.rstrip("L").isdecimal():
            parts.append(label(float(token.text.rstrip("L"))))
        elif token.kind == "text" and '"' not in token.text:
            parts.append(f'"{token.text[1:-1]}"')
        elif token.text in _SPACED and i > 0 and tokens[i - 1].ends_value:
            parts.append(f" {token.text} ")
        else:
            parts.append(_R_SPELLING.get(token.text, token.text))
    return "".join(parts)
