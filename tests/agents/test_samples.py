import json

import pytest

from hmbridge.protocol import Op, TaskState


@pytest.fixture
def ride(call):
    caller = call("ride-agent")
    yield caller
    assert [str(finding) for finding in caller.findings] == []


def orders(ride):
    return ride.say("我的订单").artifact("ride-orders").json


def test_books_only_when_the_user_confirms(ride):
    before = orders(ride)["count"]
    quote = ride.say("明早七点去机场")
    assert (quote.state, quote.artifact("ride-quote").text) == (TaskState.INPUT_REQUIRED, "去机场，快车约 86 元。")
    assert len(quote.cards) == 1
    assert ride.say("不确认", after=quote).state is TaskState.INPUT_REQUIRED
    assert ride.say("确认").state is TaskState.COMPLETED  # in a task that was quoted nothing
    assert ride.say("不要", after=ride.say("去车站")).state is TaskState.COMPLETED
    assert orders(ride)["count"] == before
    order = ride.say("确认", after=quote).artifact("ride-order").json
    assert order["quote"]["destination"] == "机场"
    assert (orders(ride)["count"], orders(ride)["orders"][-1]) == (before + 1, order)


def test_asks_for_a_login(ride):
    bill = ride.say("查看企业账单")
    assert bill.state is ride.say("什么？", after=bill).state is TaskState.AUTH_REQUIRED
    assert ride.say("已登录", after=bill).state is TaskState.COMPLETED


@pytest.mark.parametrize("user_closes", [False, True])
def test_runs_a_long_task(ride, user_closes):
    opened = ride.say("跟踪行程")
    assert opened.ui_session
    running = ride.start({"uiSession": {"action": "READY", "uiSessionState": "WORKING"}}, after=opened)
    if user_closes:
        assert ride.say({"uiSession": {"uiSessionState": "CLOSING"}}, after=opened).state is TaskState.COMPLETED
    assert (ride.finish(running).state, running.text) == (
        TaskState.COMPLETED,
        "已停止跟踪。" if user_closes else "司机已到达。",
    )


@pytest.mark.parametrize(
    ("said", "departure"),
    [
        ("明早七点半赶飞机，帮我安排", "7:10"),
        ("今晚十一点的飞机", "22:40"),
        ("0:05 的飞机", "23:45"),
        ("下午两点的飞机", "13:40"),
    ],
)
def test_the_schedule_agent_asks_for_a_ride_that_the_ride_agent_can_quote(call, ride, said, departure):
    request = call("schedule-agent").say(said).artifact("ride-request").json
    assert (request["skillTag"], request["departure"]) == ("ride", departure)
    assert ride.say(request["prompt"]).state is TaskState.INPUT_REQUIRED


def test_the_schedule_agent_expires_contexts(call):
    schedule = call("schedule-agent")
    context_id = schedule.say("你好").context_id
    assert schedule.say("结束对话", context_id=context_id).state is TaskState.COMPLETED
    assert schedule.say("你好", context_id=context_id).error.code == 99911222
    assert schedule.say("你好").context_id != context_id
    assert schedule.rules == []


def test_the_flight_agent_speaks_tasks_send(call):
    flight = call("flight-agent", "tasks-send")
    found = flight.say("查一下明天北京到上海的航班")
    assert (found.state, "HB101" in found.text) == (TaskState.COMPLETED, True)
    assert json.loads(found.cards[0].payload)["title"] == "北京 → 上海"
    raw = flight.request("北京到上海")
    search = flight.send(raw)
    flight.say(op=Op.CANCEL, task_id=json.loads(raw)["params"]["taskId"])
    assert flight.finish(search).state is TaskState.CANCELED
    assert flight.say(op=Op.CANCEL, task_id=found.task_id).error.code == -32002
    assert flight.say("你好", after=found).error.code == -32004
    flight.say(op=Op.CLEAR, context_id=found.context_id)
    assert flight.say("你好").state is TaskState.COMPLETED
    assert flight.rules == []
