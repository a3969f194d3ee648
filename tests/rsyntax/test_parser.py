import contextlib
import math
import pickle

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from nprpy._rsyntax.parser import parse_expression, parse_script
from nprpy._rsyntax.tree import SourceError, chain, walk


def prefix(node):
    """A tree as the fixture writes R's."""
    kind, value = node.kind, node.value
    if kind in ("name", "empty"):
        return f"`{value or ''}`"
    if kind == "constant":
        return value
    if kind == "string":
        return "s" + value.encode(errors="surrogateescape").hex()
    if kind == "number":
        if isinstance(value, complex):
            return f"{value.imag:.15g}i"
        return (
            f"{value}L" if type(value) is int else "Inf" if value == math.inf else f"{value:.15g}"
        )
    names = node.names or [None] * len(node.parts)
    parts = [(f"{k}=" if k else "") + prefix(v) for k, v in zip(names, node.parts, strict=True)]
    if kind == "function":
        parameters = f"({' '.join(parts[:-1])})" if parts[:-1] else "NULL"
        return f"(`function` {parameters} {parts[-1]})"
    return f"({' '.join(parts if kind == 'call' else [f'`{value or kind}`', *parts])})"


def script_in_prefix(text):
    try:
        return ";".join(map(prefix, parse_script(text).statements))
    except SourceError:
        return "error"


def test_trees_and_refusals_are_rs(r_output):
    stored = r_output("rsyntax/trees")
    expected = dict(zip(stored["texts"], stored["trees"], strict=True))
    assert {text: script_in_prefix(text) for text in expected} == expected


def test_nodes_and_comments_know_their_place():
    source = "# first\nx <- f(1,\n  'a#\nb')  # second\nif (x) {\n  y[2]\n}\n"
    statements, comments = parse_script(source)
    assert [(c.value, c.line) for c in comments] == [("# first", 1), ("# second", 4)]
    found = [(source[n.start : n.end], n.line) for s in statements for n in walk(s) if n.parts]
    assert found == [
        ("x <- f(1,\n  'a#\nb')", 2),
        ("f(1,\n  'a#\nb')", 2),
        ("if (x) {\n  y[2]\n}", 5),
        ("{\n  y[2]\n}", 5),
        ("y[2]", 6),
    ]


@pytest.mark.parametrize(
    ("text", "tree"),
    [
        ("m[:n + 1, ::2]", "(`[` `m` (`slice` `` (`+` `n` 1) ``) (`slice` `` `` 2))"),
        ("x[a::b][(1:2)]", "(`[` (`[` `x` (`slice` `a` `` `b`)) (`(` (`:` 1 2)))"),
        ("x[[0, 1]].T", "(`.` (`[` `x` (`[` 0 1)) `T`)"),
        ("not or or True and next", "(`|` (`!` `or`) (`&` TRUE `next`))"),
        ("2 * k // 3 % 4 in s", "(`in` (`%` (`//` (`*` 2 `k`) 3) 4) `s`)"),
        ("x<-1", "(`<` `x` (`-` 1))"),
    ],
)
def test_pythons_spellings_are_an_option(text, tree):
    assert prefix(parse_expression(text, python=True)) == tree
    assert script_in_prefix(text) != tree


def test_an_error_points_at_its_token_and_pickles():
    with pytest.raises(SourceError) as caught:
        parse_script("a\nf(b cd)")
    message = "line 2: unexpected 'cd'\n  f(b cd)\n      ^^"
    assert str(caught.value) == str(pickle.loads(pickle.dumps(caught.value))) == message


@pytest.mark.parametrize(
    "piece",
    ["(", "f(", "{", "-", "a^", "a=", "a->", "a$", "a[1]+(", "if(a)b else ", "\\()", "f()|>"],
)
def test_depth_has_a_limit(piece):
    with pytest.raises(SourceError, match="nested past the limit"):
        parse_script(piece * 2000 + "f()")


def test_length_has_a_limit_and_a_sum_no_other():
    assert len(chain(parse_expression("a+" * 5000 + "a"))[1]) == 5000
    with pytest.raises(SourceError, match="limit of 1,000,000 characters"):
        parse_script("a" * 1_000_001)


WORDS = [*"ar1.eLx_+-^:()[]{},;=<>|!~?$@%#`'\"\\\n é", "if", "else", "for", "in", "function", "not"]


@settings(max_examples=1000)
@given(st.lists(st.sampled_from(WORDS), max_size=12).map("".join) | st.text(max_size=8))
def test_any_text_gives_a_tree_or_a_clear_error(text):
    trees = []
    with contextlib.suppress(SourceError):
        trees += parse_script(text).statements
    with contextlib.suppress(SourceError):
        trees.append(parse_expression(text, python=True))
    for tree in trees:
        assert all(0 <= node.start <= node.end <= len(text) for node in walk(tree))
