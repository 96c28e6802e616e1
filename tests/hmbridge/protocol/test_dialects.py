import json

import pytest

from hmbridge.errors import UsageError
from hmbridge.protocol import DIALECTS, Op, Part
from hmbridge.protocol.requests import read_request


@pytest.mark.parametrize(("name", "op"), [(name, op) for name, each in DIALECTS.items() for op in each.methods])
def test_each_request_reads_back_as_an_ordinary_one(name, op):
    dialect = DIALECTS[name]
    request = read_request(dialect.request(op, "ride", parts=[Part.of_text("你好")], task_id="t1"), dialect)
    assert (request.op, request.dialect, request.task_id) == (op, dialect, "t1")
    assert not request.malformed
    assert not request.unusual


@pytest.mark.parametrize("name", DIALECTS)
@pytest.mark.parametrize("op", [Op.STREAM, Op.CANCEL])
def test_the_dialect_is_told_from_the_request(name, op):
    assert read_request(DIALECTS[name].request(op, "ride", task_id="t1")).dialect.name == name


def test_xiaoyis_request_is_what_phones_send():
    parts = [Part.of_text("你好"), Part.of_data({"a": 1}), Part.of_file(b"hi", filename="a.csv", media_type="text/csv")]
    one, other = (json.loads(DIALECTS["xiaoyi"].request(Op.STREAM, "ride", parts=parts)) for _ in range(2))
    message = one["params"]["message"]
    assert (one["method"], one["params"]["metadata"]["agentId"]) == ("SendStreamingMessage", "ride")
    assert message.keys() == {"messageId", "role", "parts"}
    assert message["parts"] == [
        {"mediaType": "text/plain", "text": "你好"},
        {"data": {"a": 1}},
        {"raw": "aGk=", "filename": "a.csv", "mediaType": "text/csv"},
    ]
    assert one["id"] != other["id"]


def test_a_request_that_the_dialect_lacks_is_refused():
    with pytest.raises(UsageError, match="has no get request"):
        DIALECTS["tasks-send"].request(Op.GET, "ride")
