"""R's words: names, literals, signs, line ends and comments."""

import re
from collections.abc import Iterator
from typing import Any, NamedTuple

from nprpy._rsyntax.tree import SourceError

MOST_CHARACTERS = 1_000_000

CONSTANTS = frozenset(
    {"TRUE", "FALSE", "NULL", "Inf", "NaN", "NA"}
    | {"NA_integer_", "NA_real_", "NA_character_", "NA_complex_"}
)
KEYWORDS = frozenset({"if", "else", "for", "in", "while", "repeat", "function", "break", "next"})
PYTHON_CONSTANTS = {"True": "TRUE", "False": "FALSE", "None": "NULL"}

_WORDS = r"""[^\S\n]*+(?:
      (?P<newline>\n)
    | (?P<comment>\#[^\r\n]*)
    | (?P<number>(?:0[xX][0-9a-fA-F]+(?:(?:\.[0-9a-fA-F]*)?[pP][-+]?[0-9]+)?
                  | (?:[0-9]+\.?[0-9]*|\.[0-9]+)(?:[eE][-+]?[0-9]+)?)[Li]?)
    | (?P<raw>[rR](?P<quote>["'])(?P<dashes>-*+)(?:\(.*?\)|\[.*?\]|\{.*?\})(?P=dashes)(?P=quote))
    | (?P<name>(?![rR]["'])(?:[^\W\d]|\.)[\w.]*)
    | (?P<quoted>`(?:[^`\\]|\\.)*+`)
    | (?P<string>"(?:[^"\\]|\\.)*+"|'(?:[^'\\]|\\.)*+')
    | (?P<sign>SIGNS|\|>|\*\*|[=!<>]=|&&|\|\||::|[-+*/^:~?()\[\]{},;=<>&|!$@\\])
    | (?P<end>\Z)
    | (?P<stray>.)
    )"""
_SIGNS = {
    False: r"%[^%\n]*%|<<-|->>|<-|->|:::|:=|\[\[",
    # With nothing to assign, x<-1 compares; and x[[0, 1]] has a list for a subscript.
    True: r"%(?:[/*]|[A-Za-z]*)%|%|//",
}

_ESCAPE = re.compile(
    r"\\(?:([0-7]{1,3})|x(H{1,2})|u(H{1,4})|U(H{1,8})|[uU]\{(H{1,8})\}|(.))".replace(
        "H", "[0-9a-fA-F]"
    ),
    re.DOTALL,
)
_ESCAPED = dict(zip("abfnrtv\\\"'` \n", "\a\b\f\n\r\t\v\\\"'` \n", strict=True))
_LARGEST_INTEGER = 2**31 - 1


class Token(NamedTuple):
    """A word, which stands at ``source[start:end]``."""

    #: number, string, constant, name, quoted, newline, comment or end; or the sign or keyword.
    kind: str
    value: Any
    start: int
    end: int
    line: int


def tokenize(source: str, *, python: bool = False) -> Iterator[Token]:
    """The words of `source`, and last of all an ``end``. See `parse_expression` for `python`."""
    if len(source) > MOST_CHARACTERS:
        cause = f"the text is longer than the limit of {MOST_CHARACTERS:,} characters; split it up"
        raise SourceError(cause, source, MOST_CHARACTERS, len(source))
    line = 1
    for match in re.finditer(_WORDS.replace("SIGNS", _SIGNS[python]), source, re.X | re.DOTALL):
        kind = str(match.lastgroup)
        start, end = match.span(kind)
        try:
            word = _read(kind, match[kind], python)
        except ValueError as error:
            raise SourceError(str(error), source, start, end) from None
        yield Token(*word, start, end, line)
        if kind == "end":
            return
        line += match[kind].count("\n")


def _read(kind: str, text: str, python: bool) -> tuple[str, Any]:
    match kind:
        case "name":
            if python and text in PYTHON_CONSTANTS:
                return "constant", PYTHON_CONSTANTS[text]
            if text[0] == "_" and len(text) > 1 and not python:
                raise ValueError("a name that starts with _ needs backticks")
            return "constant" if text in CONSTANTS else text if text in KEYWORDS else kind, text
        case "sign":
            return text, text
        case "number":
            return kind, _number(text)
        case "raw":
            margin = len(text) - len(text[2:].lstrip("-"))
            return "string", text[margin + 1 : -margin]
        case "quoted" if text == "``":
            raise ValueError("a name cannot be empty")
        case "string" | "quoted":
            return kind, _unescaped(text[1:-1])
        case "stray":
            unclosed = text in "\"'`rR"
            raise ValueError("this quote is never closed" if unclosed else f"unexpected {text!r}")
    return kind, text


def _number(text: str) -> float | int | complex:
    digits = text.rstrip("Li")
    try:
        value = float.fromhex(digits) if digits[1:2] in ("x", "X") else float(digits)
    except OverflowError:
        value = float("inf")
    if text[-1] == "L" and value.is_integer() and value <= _LARGEST_INTEGER:
        return int(value)
    return complex(0, value) if text[-1] == "i" else value


def _unescaped(text: str) -> str:
    def character(match: re.Match[str]) -> str:
        octal, byte, *_, letter = match.groups()
        if letter is not None:
            if letter not in _ESCAPED:
                raise ValueError(f"{match[0]} is not an escape; write a backslash as \\\\")
            return _ESCAPED[letter]
        code = int(match[match.lastindex or 0], 8 if octal else 16)
        if not 0 < code <= (0xFF if octal or byte else 0x10FFFF):
            raise ValueError(f"{match[0]} is not a character")
        return chr(0xDC00 + code if (octal or byte) and code > 0x7F else code)

    if "\\" not in text:
        return text
    # Octal and \x escapes are bytes, and several of them may spell one character in UTF-8.
    return re.sub("[\udc80-\udcff]+", _decoded, _ESCAPE.sub(character, text))


def _decoded(match: re.Match[str]) -> str:
    return match[0].encode(errors="surrogateescape").decode(errors="surrogateescape")
