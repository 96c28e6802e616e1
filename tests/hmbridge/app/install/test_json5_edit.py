import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from hmbridge.app.documents import parse_json5
from hmbridge.app.install.json5_edit import append, remove

GAPS = st.lists(
    st.sampled_from([" ", "\t", "\n", "\r\n", "\n  ", "/* a, } */", "/* two\n lines */", "// ] 'b' \"\n", "//\r\n"]),
    max_size=3,
).map("".join)
SCALARS = st.sampled_from(["1", "-0x1F", "null", "true", '"a//b"', "'it\\'s ]'", '"/* 你好 */"', '","', "''", ".5"])
VALUES = st.sampled_from(["text", 7, [], {"name": "new", "more": [1, {"deep": "值"}]}])


@st.composite
def containers(draw, values, brackets):
    keys = draw(st.lists(st.sampled_from(["a", '"b"', "'c'", '"d,}"']), unique=True, max_size=3))
    prefixes = [f"{key}{draw(GAPS)}:" if brackets == "{}" else "" for key in keys]
    entries = [f"{draw(GAPS)}{prefix}{draw(GAPS)}{draw(values)}{draw(GAPS)}" for prefix in prefixes]
    trailing = "," if entries and draw(st.booleans()) else ""
    return f"{brackets[0]}{','.join(entries)}{trailing}{draw(GAPS)}{brackets[1]}"


NESTED = st.recursive(SCALARS, lambda inner: containers(inner, "{}") | containers(inner, "[]"), max_leaves=4)


@pytest.mark.parametrize(("brackets", "key"), [("{}", "added"), ("[]", None)])
@given(data=st.data(), value=VALUES)
def test_append_adds_one_value_and_remove_gives_back_the_same_text(brackets, key, data, value):
    text = f"{data.draw(GAPS)}{{{data.draw(GAPS)}inner:{data.draw(containers(NESTED, brackets))}, z: 0}}"
    before = parse_json5(text).value

    edited = append(text, ("inner",), key, value)

    inner = before["inner"] | {key: value} if key else [*before["inner"], value]
    assert parse_json5(edited).value == before | {"inner": inner}
    assert remove(edited, ("inner",), key, value) == text


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ('{\n  "a": 1 // about a\n}', '{\n  "a": 1, // about a\n  "b": 2\n}'),
        ("{\r\n\ta: 1,\r\n}", '{\r\n\ta: 1,\r\n\t"b": 2,\r\n}'),
        ("\ufeff{a: 1}", '\ufeff{a: 1, "b": 2}'),
        ("{\n}", '{\n  "b": 2\n}'),
    ],
)
def test_the_addition_follows_the_files_own_style(text, expected):
    assert append(text, (), "b", 2) == expected


def test_strict_json_stays_strict():
    text = json.dumps({"list": [{"name": "a"}]}, indent=4)
    assert append(text, ("list",), None, {"name": "b"}) == json.dumps(
        {"list": [{"name": "a"}, {"name": "b"}]}, indent=4
    )


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("{list: [1, {name: 'x'}, 2]}", "{list: [1, 2]}"),
        ("{list: [1, // one\n{name: 'x'}, 2]}", "{list: [1, // one\n 2]}"),
        ("{list: [1, // one\n  {name: 'x'} // why\n]}", "{list: [1 // one\n // why\n]}"),
        ("{list: [{name: 'x'}]}", "{list: []}"),
    ],
)
def test_remove_finds_a_value_that_was_moved_or_reformatted(text, expected):
    assert remove(text, ("list",), None, {"name": "x"}) == expected


@pytest.mark.parametrize(
    "text",
    [
        "{list: [{name: 'x', reason: 'mine'}]}",
        "{list: [{name: 'x' /* mine */}]}",
        "{list: 3}",
        "{other: [{name: 'x'}]}",
    ],
)
def test_remove_leaves_what_the_user_has_changed(text):
    assert remove(text, ("list",), None, {"name": "x"}) == text
