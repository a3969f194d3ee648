"""The syntax tree, and the error that points into its source."""

from collections.abc import Iterator
from typing import Any, NamedTuple

_SHOWN = 80


class Node(NamedTuple):
    """An expression, which stands at ``source[start:end]``.

    ========  ====================================  ==========================================
    kind      value                                 parts
    ========  ====================================  ==========================================
    number    a float, complex, or int for ``1L``
    string    the text, with its escapes read
    constant  ``TRUE``, ``NULL``, ``NA``, ...
    name      the name, without backticks
    empty                                           (an argument or default that is left out)
    unary     the sign                              the operand
    binary    the sign, assignments too             left, right
    member    ``$``, ``@``, ``::`` or ``:::``       the owner, and a name or string
    call                                            the function, then the arguments
    index     ``[`` or ``[[``                       the owner, then the subscripts
    group     ``(`` or ``{``                        the expressions within
    function                                        each parameter's default, then the body
    control   ``if``, ``for``, ``while``,           as written: ``for`` has its variable,
              ``repeat``, ``break`` or ``next``     its sequence and its body
    slice     (Python's spellings only)             start, stop and step, which may be empty
    list      ``[``, or ``(`` for a tuple (ditto)   the items
    ========  ====================================  ==========================================

    As in R, ``**`` is read as ``^``, ``a -> b`` as ``b <- a``, and ``x |> f()`` as ``f(x)``.
    """

    kind: str
    value: Any
    parts: tuple["Node", ...]
    #: For a call, index or function: the keyword or parameter of each part, or None.
    names: tuple[str | None, ...]
    start: int
    end: int
    #: The line on which it starts, from 1.
    line: int
    #: How deep a recursion over it goes, if that follows `chain` for binary operators.
    depth: int

    def arguments(self) -> list[tuple[str | None, "Node"]]:
        """The keyword and the value of each argument of a call or index."""
        return list(zip(self.names[1:], self.parts[1:], strict=True))


def walk(node: Node) -> Iterator[Node]:
    """The node and all below it, parents first and from left to right."""
    pending = [node]
    while pending:
        yield (node := pending.pop())
        pending += reversed(node.parts)


def chain(node: Node) -> tuple[Node, list[Node]]:
    """``a + b - c`` as its first operand and its binary nodes, in the order that they apply.

    A sum may be far longer than Python's stack is deep, so loop over this rather than recurse.
    """
    links = []
    while node.kind == "binary":
        links.append(node)
        node = node.parts[0]
    return node, links[::-1]


class SourceError(ValueError):
    """A fault at ``source[start:end]``. The message quotes that line and points at the place."""

    def __init__(self, cause: str, source: str, start: int, end: int) -> None:
        super().__init__(cause, source, start, end)
        self.cause, self.source, self.start, self.end = cause, source, start, end

    @property
    def line(self) -> int:
        return self.source.count("\n", 0, self.start) + 1

    def __str__(self) -> str:
        first = max(self.source.rfind("\n", 0, self.start) + 1, self.start - _SHOWN)
        shown = self.source[first : self.start + _SHOWN].partition("\n")[0].replace("\t", " ")
        column = self.start - first
        marks = "^" * max(min(self.end - self.start, len(shown) - column), 1)
        place = f"line {self.line}: " if "\n" in self.source else ""
        return f"{place}{self.cause}\n  {shown}\n  {' ' * column}{marks}"
