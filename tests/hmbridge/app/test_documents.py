import contextlib
import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from hmbridge.app.documents import BadJson, parse_json5, parse_phone_json, read_document
from hmbridge.errors import UsageError
from tests.agents.builders import write

TEXT = """// a comment with { and "
{
  url: 'http://example.org/*', /* and
  another */ "list": [
    1,
    {"a]": "\\"}",
     名字: true},
  ],
}"""


@pytest.mark.parametrize(
    ("where", "line"),
    [((), 2), (("url",), 3), (("list",), 4), (("list", 0), 5), (("list", 1, "名字"), 7), (("list", 1, "absent", 3), 6)],
)
def test_finds_the_line_of_a_value(where, line):
    assert parse_json5(TEXT).line(where) == line


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_reads_what_windows_editors_save(tmp_path, encoding):
    document = read_document(write(tmp_path / "a.json5", TEXT.replace("\n", "\r\n").encode(encoding)))
    assert document.value == {"url": "http://example.org/*", "list": [1, {"a]": '"}', "名字": True}]}
    assert document.line(("list", 0)) == 5


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ('{\n"名字": 1，\n"b": 2}', "a.json5:2: unexpected '，'"),
        ('{\n"a": 1\n"b": 2}', "a.json5:3: unexpected '\"'"),
        ('{\n"a": "cut', "a.json5:2: the text is empty or ends too soon"),
        ("", "a.json5:1: the text is empty"),
        ("{}\n{}", "a.json5:1: the JSON ends here, but more"),
        ("[" * 100_000, "nesting is over the limit of 64"),
        (" " * (2 << 20), "over the limit of 1,048,576"),
        ("[" + "0," * 50_001 + "]", "over the limit of 50,000"),
        ("/ /", "a.json5:1: unexpected text"),
    ],
    ids=range(9),
)
def test_names_the_file_and_line_of_bad_text(tmp_path, text, message):
    with pytest.raises(UsageError, match=message):
        read_document(write(tmp_path / "a.json5", text))


def test_the_phone_takes_comments():
    assert parse_phone_json('/* a\nb */ {"url": "http://x"} // c').value == {"url": "http://x"}


@pytest.mark.parametrize("value", ["[1,]", "'a'", "{a: 1}", "0x10", "NaN", "+1", '"\\udc00"'])
def test_the_phone_takes_nothing_else_of_json5(value):
    with pytest.raises(BadJson) as caught:
        parse_phone_json(f'/* 注释\n */ {{\n"a": {value}\n}}')
    assert caught.value.line == 3


@given(st.lists(st.sampled_from([*"{}[],:\"'\\/*\n\r\u2028 a1名", "//", "/*", "*/", "null"]), max_size=12).map("".join))
def test_any_text_gives_a_document_or_bad_json(text):
    for parse in (parse_json5, parse_phone_json):
        with contextlib.suppress(BadJson):
            assert 1 <= parse(f"[{text}]").line((0, "a")) <= text.count("\n") + 1


@given(st.lists(st.text()))
def test_no_string_misleads_the_line_count(items):
    document = parse_phone_json(json.dumps([*items, 0], indent=1))
    assert document.line((len(items),)) == len(items) + 2
