"""Files as people save them give the clean file's frame, or a message that names the cause."""

import bz2
import datetime
import gzip
import io
import lzma
import unicodedata

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import nprpy as r

ROWS = [
    ["site", "dose", "gain"],
    ["north", "0.5", "12"],
    ["Café du Nord", "-1.25", "17"],
    ["O'Brien #2", "10", "NA"],
    ["east", "3.5", "4"],
]
CLEAN = r.data_frame(
    site=[row[0] for row in ROWS[1:]], dose=[0.5, -1.25, 10, 3.5], gain=[12, 17, np.nan, 4]
)


def written(sep=",", cell=str, end="\n"):
    return "".join(sep.join(map(cell, row)) + end for row in ROWS)


def with_commas(cell):
    return cell.replace(".", ",")


SAVED = {
    "byte-order mark": "\ufeff" + written(),
    "CRLF": written(end="\r\n"),
    "CR": written(end="\r"),
    "no last line end": written().rstrip(),
    "blank rows": "\n" + written(end="\n \n"),
    "separator-only rows": ",,\n" + written(end="\n, ,\n"),
    "padded": written(cell=" {} ".format),
    "padded quotes": written(cell=' "{}" '.format),
    "quoted": written(cell='"{}"'.format),
    "accents apart": unicodedata.normalize("NFD", written()),
    "semicolons": written(";"),
    "bars": written("|"),
    "tabs": written("\t"),
    "semicolons and decimal commas": written(";", with_commas),
    "tabs and decimal commas": written("\t", with_commas),
    "quoted decimal commas": written(",", lambda cell: f'"{with_commas(cell)}"'),
    "title": "Field trial of the second season\n\n" + written(),
    "padded titles": "Trial 7,,\nSaved,2024,\n,,\n" + written(),
    "title with commas above semicolons": "Doses, gains, sites\n" + written(";", with_commas),
    "Excel's hint": "sep=;\n" + written(";"),
    "separator after each row": "site,dose,gain\n" + written(end=",\n").split("\n", 1)[1],
}


@pytest.mark.parametrize("read", [r.read_table, r.read_csv, r.read_delim])
@pytest.mark.parametrize("form", SAVED)
def test_saved_files_give_the_clean_frame(read, form, tmp_path):
    (path := tmp_path / "trial.csv").write_bytes(SAVED[form].encode())
    pd.testing.assert_frame_equal(read(path, header=True), CLEAN)


@pytest.mark.parametrize("form", ["CRLF", "semicolons and decimal commas", "tabs"])
def test_read_csv2_takes_other_separators_too(form):
    pd.testing.assert_frame_equal(r.read_csv2(text=SAVED[form]), CLEAN)


@pytest.mark.parametrize("compress", [gzip.compress, bz2.compress, lzma.compress])
def test_compressed_files(compress):
    packed = compress(written().encode())
    pd.testing.assert_frame_equal(r.read_csv(io.BytesIO(packed)), CLEAN)
    with pytest.raises(ValueError, match="damaged"):
        r.read_csv(io.BytesIO(packed[:30]))


@pytest.mark.parametrize(("encoding", "line"), [("cp1252", 3), ("UTF-16", 1), ("UTF-16LE", 3)])
def test_another_encoding_is_named_and_then_read(encoding, line):
    content = written().encode(encoding)
    with pytest.raises(ValueError, match=f"line {line} .*fileEncoding"):
        r.read_csv(io.BytesIO(content))
    pd.testing.assert_frame_equal(r.read_csv(io.BytesIO(content), fileEncoding=encoding), CLEAN)


def test_a_url_is_fetched(monkeypatch):
    pages = {"https://data.invalid/trial.csv": written().encode()}
    monkeypatch.setattr("urllib.request.urlopen", lambda url, timeout: io.BytesIO(pages[url]))
    pd.testing.assert_frame_equal(r.read_csv(*pages), CLEAN)


def test_title_above_a_header_with_an_empty_corner():
    frame = r.read_csv(text="Trial,,\n,a,b\nr,1,2\ns,3,4", row_names=0)
    assert frame.to_dict() == {"a": {"r": 1, "s": 3}, "b": {"r": 2, "s": 4}}


def test_a_title_is_kept_when_skip_is_given():
    assert r.names(r.read_csv(text="Trial,\na,b\n1,2", skip=0)) == ["Trial", "X"]


def test_long_comments_do_not_hide_the_separator():
    assert r.read_table(text="# note\n" * 5000 + "a;b\n1;2", header=True).shape == (1, 2)


@pytest.mark.parametrize("line", ["1,2,3", "1,2,3,4"])
def test_a_late_line_with_too_many_fields_is_named(line):
    with pytest.raises(ValueError, match=r"line 9 has \d fields"):
        r.read_csv(text="a,b\n" + "1,2\n" * 7 + line)


def test_one_early_long_line_does_not_make_row_names():
    with pytest.raises(ValueError, match="line 3 has 3 fields"):
        r.read_csv(text="a,b\nu,2\nv,w,3\nx,4\ny,5")


def test_an_inch_sign_does_not_swallow_rows():
    assert r.read_csv(text='a,b\n5" pipe,1\n7" pipe,2').a.tolist() == ['5" pipe', '7" pipe']


@pytest.mark.parametrize(
    ("text", "arguments", "message"),
    [
        ("a\tb\n1,234\t5\n2,500\t6", {}, "line 2 has '1,234'.*dec="),
        ("a;b\n1.200;0,5\n17;2", {}, "line 2 has '1.200'.*dec="),
        ('a,b\n1,"x\n2,y', {}, "line 2 .*quote="),
        ('a,b\n1,"x\n2,"y', {}, "line 2 .*quote="),
        ("Sites\na,b,c\nu,v,w\nx,y,z", {}, "line 2 .*'skip'"),
        ("a,b\n1", {"fill": False}, "line 2 has 1 fields.*fill"),
        ("a\nu,1\nu,2", {"sep": ","}, "'u' on line 3 .*row_names"),
        ("a,b\nu,1", {"row_names": 1}, "row_names=0"),
        ("a,b\n1,2\nx,3", {"colClasses": "numeric"}, "line 3 has 'x'"),
        ("a\n1.5", {"colClasses": "integer"}, "line 2 has '1.5'"),
        ("a\n1", {"colClasses": {"b": "numeric"}}, "no column 'b'"),
        ("a,b\n1,2", {"col_names": ["x"]}, "'col_names'"),
        ("a\n1", {"sep": "::"}, "'sep'"),
        ("\n\n", {}, "no lines"),
    ],
)
def test_the_error_names_the_cause(text, arguments, message):
    with pytest.raises(ValueError, match=message):
        r.read_csv(text=text, **arguments)


def test_dec_settles_an_ambiguous_mark():
    assert r.read_delim(text="a\tb\n1,234\t5", dec=",").a[0] == 1.234
    assert r.read_delim(text="a\tb\n1,234\t5", dec=".").a[0] == "1,234"
    assert r.read_csv(text="a;b\n1,234;5").a[0] == 1.234


def test_column_types():
    frame = r.read_table(text="1 1 T T 3000000000 x\n2 NA F NA 1 NA")
    assert [kind.kind for kind in frame.dtypes] == list("ifbffO")
    assert r.read_table(text="2024/01/02", colClasses="Date").V1[0] == datetime.date(2024, 1, 2)


def test_a_footer_beyond_nrows_is_not_read():
    assert r.read_csv(text='a,b\n1,2\n3,4\n"Source: x, y, z', nrows=2).b.tolist() == [2, 4]


@pytest.mark.parametrize("form", ["%r", "%.15g", "%.25e", "%.3f"])
def test_decimals_are_correctly_rounded(form):
    rng = np.random.default_rng(1)
    values = rng.normal(size=20_000) * 10.0 ** rng.integers(-320, 300, 20_000)
    values[::2] = rng.normal(size=10_000)
    cells = [form % value for value in values.tolist()] + ["9007199254740993", "1e23", "1e999"]
    assert r.read_table(text=cells).V1.tolist() == list(map(float, cells))


def test_many_distinct_cells_keep_their_rows():
    cells = [f"id{i * 7919 % 30_011}" for i in range(60_000)]
    assert r.read_table(text=cells).V1.tolist() == cells


@settings(max_examples=400)
@given(
    st.text("ab1,;.\t \"'#\\\n-eé", max_size=40),
    st.sampled_from([r.read_table, r.read_csv, r.read_csv2]),
    st.fixed_dictionaries(
        {},
        optional=dict.fromkeys(
            ["header", "fill", "strip_white", "blank_lines_skip"], st.booleans()
        ),
    ),
)
def test_any_text_gives_a_frame_or_a_message(text, read, arguments):
    try:
        outcome = type(read(text=text, **arguments)).__name__
    except ValueError as error:
        outcome = str(error)
    assert outcome == "DataFrame" or "line" in outcome


@pytest.mark.parametrize("sep", ["\t", ",", ";", " "])
@pytest.mark.parametrize("error", ["#N/A", "#DIV/0!"])
def test_a_spreadsheet_error_does_not_comment_out_its_row(sep, error):
    text = f"x y\n1 2\n#note\n{error} 3\n4 5\n".replace(" ", sep)
    table = r.read_table(text=text, header=True)
    assert (table.x.tolist(), table.y.tolist()) == (["1", error, "4"], [2, 3, 5])
    assert np.isnan(r.read_table(text=text, header=True, na_strings=error).x[1])


def test_the_typographic_minus_is_a_minus():
    table = r.read_csv(text="x,y\n−1.5,2e−3\n2,−7\n")
    assert table.to_numpy().tolist() == [[-1.5, 0.002], [2, -7]]


def test_cells_that_pandas_would_read_otherwise():
    frame = r.read_csv(text="a,b,c,d\n-99,True,0x1A,null\n-99.0,False,2,1", na_strings="-99")
    np.testing.assert_array_equal(frame.a, [np.nan, -99])
    assert frame.iloc[:, 1:].to_numpy().tolist() == [["True", 26, "null"], ["False", 2, "1"]]
    assert r.read_csv2(text="a;b\n1.5;2,5", dec=",").to_numpy().tolist() == [["1.5", 2.5]]


def test_both_quotes_keep_their_text_and_the_count_of_lines():
    text = "'a \"b\" #' \"it's\"\n'two\nlines' ''\n"
    assert r.read_table(text=text).to_numpy().tolist() == [['a "b" #', "it's"], ["two\nlines", ""]]
    with pytest.raises(ValueError, match="line 4 has 1 fields"):
        r.read_table(text=text + "x")


@given(st.lists(st.text("a '#,\n", max_size=4), min_size=1, max_size=6), st.sampled_from(["", ","]))
def test_whole_quoted_fields_read_alike_with_and_without_a_comment(cells, sep):
    text = "".join(f'"{cell}"{sep or " "}1\n' for cell in cells)
    for given_text in (text, text + "# it's the end"):
        frame = r.read_table(text=given_text, sep=sep, skip=0, colClasses="character")
        assert frame.V1.tolist() == cells


@pytest.mark.parametrize(
    ("text", "arguments"),
    [
        ("x;y\n987;1\n1.290;2\n12.500;3", {}),
        ("x;y\n987;1\n1.290;2\n12.500;3", {"sep": ";"}),
        ("x\ty\n987\t1\n1.290\t2\n12.500\t3", {}),
        ("x;y\n987;1\n1,290;2\n12,500;3", {}),
    ],
)
def test_grouped_digits_are_not_taken_for_decimals(text, arguments):
    mark = "." if "." in text else ","
    with pytest.raises(ValueError, match=f"line 3 has '1.290'.*thousands='{mark}'"):
        r.read_csv(text=text, **arguments)
    assert r.read_csv(text=text, thousands=mark, **arguments).x.tolist() == [987, 1290, 12500]
    assert r.read_csv(text=text, dec=mark, **arguments).x.tolist() == [987, 1.29, 12.5]


def test_thousands_leaves_text_alone():
    frame = r.read_csv2(text="a;b;c\n1.234.567,5;1.2.3;1.5\n-12;1.000;2", thousands=".")
    assert frame.to_numpy().tolist() == [[1234567.5, "1.2.3", "1.5"], [-12, "1.000", "2"]]


@pytest.mark.parametrize("answers", [["1,3", "1,10", "1,1"], ["2,4", "3"], ["2019,2020", "2021"]])
def test_quoted_lists_stay_text(answers):
    assert r.read_csv(text=["n,a", *(f'1,"{cell}"' for cell in answers)]).a.tolist() == answers


@pytest.mark.parametrize("text", ["n;a\n1;1,10\n2;1,1", 'n,a\n"0,5","1,10"\n2,"1,1"'])
def test_a_list_is_not_rounded_to_a_decimal(text):
    with pytest.raises(ValueError, match=r"line 2 has '1,10'.*dec='\.' if it is text"):
        r.read_csv(text=text)
    assert r.read_csv(text=text, dec=".").a.tolist() == ["1,10", "1,1"]


def test_a_row_that_starts_with_a_hash_is_not_lost():
    text = "# a note, and more\nid,x\n#1003,0\nA1,1\n# a remark, too\n#1004,2\nA5,3"
    assert r.read_table(text=text, header=True).id.tolist() == ["#1003", "A1", "#1004", "A5"]
    assert r.read_table(text=text, header=True, comment_char="#").id.tolist() == ["A1", "A5"]
    assert r.read_table(text="#,x,y\n1,2,3\n2,4,5", header=True).x.tolist() == [2, 4]
    with pytest.raises(ValueError, match=r"line 3 starts with '#1003'.*comment_char"):
        r.read_table(text=text, header=True, sep=",")
    numbers = "id,x\n1,1\n#2,2\n3,3"
    with pytest.raises(ValueError, match="line 3 starts with '#2'"):
        r.read_table(text=numbers, header=True)
    assert r.read_table(text=numbers, header=True, sep=",").id.tolist() == [1, 3]


@pytest.mark.parametrize("text", ["# of items,v\n1,2\n3,4", "v,ink\n1,red\n2,#ff0000"])
def test_a_given_separator_loses_no_header_or_cell_to_a_hash(text):
    with pytest.raises(ValueError, match="comment_char=''"):
        r.read_table(text=text, header=True, sep=",")
    kept = r.read_table(text=text, header=True, sep=",", comment_char="")
    pd.testing.assert_frame_equal(kept, r.read_csv(text=text))


@pytest.mark.parametrize("title", ["Trial 7\n", "Trial 7,,\n"])
@pytest.mark.parametrize("header", ["a,,c", "a,b,"])
def test_a_title_above_a_header_with_a_blank(title, header):
    table = header + "\n1,2,3\n4,5,6"
    pd.testing.assert_frame_equal(r.read_csv(text=title + table), r.read_csv(text=table))


@pytest.mark.parametrize("title", ["", "Trial 7,,\n"])
def test_a_header_with_a_blank_is_no_title(title):
    assert r.names(r.read_csv(text=title + "x,y,\nm,kg,note\n1,2,\n3,4,\n5,6,")) == ["x", "y", "X"]


@pytest.mark.parametrize("distinct", [4, 40])
@pytest.mark.parametrize("formula", ["y ~ x", "x ~ y"])
@pytest.mark.parametrize(
    ("above", "below", "cell"), [("mg;s\n", "", "mg"), ("", "Source: survey;", "Source: survey")]
)
def test_units_and_footnotes_are_blamed(distinct, formula, above, below, cell):
    rows = "".join(f"{i % distinct},5;{i}\n" for i in range(40)) + ";7\n"
    frame = r.read_csv(text=f"x;y\n{above}{rows}{below}").assign(y=lambda d: d.y.map(float_or_nan))
    with pytest.raises((TypeError, ValueError), match=cell):
        r.lm(formula, frame)


@pytest.mark.parametrize("model", [r.lm, r.loess])
def test_a_short_tables_footnotes_are_blamed(model):
    frame = r.read_csv(text="x,y\n0.5,1\n1.5,3\n2.5,2\n3.5,5\n4.5,4\nSource: survey,\nRevised,")
    with pytest.raises(ValueError, match=r"Source: survey|Revised"):
        model("y ~ x", frame)


def float_or_nan(cell):
    return np.nan if cell == "s" else float(cell)


@pytest.mark.parametrize(
    ("write", "reader"),
    [("to_excel", "read_excel"), ("to_parquet", "read_parquet"), ("to_stata", "read_stata")],
)
def test_another_format_is_named_with_its_reader(write, reader):
    getattr(CLEAN, write)(file := io.BytesIO())
    with pytest.raises(ValueError, match=f"pandas.{reader}"):
        r.read_csv(io.BytesIO(file.getvalue()))


def test_a_file_that_is_measured_first_is_read_whole(monkeypatch):
    monkeypatch.setattr("nprpy._base.reading.source._CHUNK", 16)
    monkeypatch.setattr("nprpy._base.reading.source._KEPT_UNMEASURED", 32)
    pd.testing.assert_frame_equal(r.read_csv(io.BytesIO(gzip.compress(written().encode()))), CLEAN)
