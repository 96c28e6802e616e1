"""Rules about how requests are taken, and about the connection."""

from hmbridge.protocol.catalogue.rule import CLIENT, HUAWEI, OURS, Rule
from hmbridge.protocol.limits import MAX_TURN_CHARS, MAX_TURN_FRAMES, MAX_UNASKED

RULES = [
    Rule(
        "wrong-dialect",
        "error",
        "Agent Framework Kit reference; two teams' reports from real phones",
        "Phones send `SendStreamingMessage`, so they will not reach this agent.",
        "Handle that method and `CancelTask`, or use `createA2AServer`.",
    ),
    Rule(
        "other-dialect",
        "warning",
        "Agent Framework Kit reference; two teams' reports from real phones",
        "Phones do not speak it, so a pass does not show that Xiaoyi can reach the agent.",
        'Handle `SendStreamingMessage`, and test with the dialect "xiaoyi".',
    ),
    Rule(
        "method-not-found",
        "error",
        "Agent Framework Kit reference; two teams' reports from real phones",
        "Every such request fails for the user.",
        "Handle the method: phones send `SendStreamingMessage`, and the kit's cancel is `CancelTask`.",
    ),
    Rule(
        "request-refused",
        "error",
        "A2A 1.0, sections 3.3.2 and 5.7",
        "The request was well formed, and the user sees a failure.",
        "Accept what Xiaoyi sends, ignore unknown keys, and declare `streaming: true` on the card.",
    ),
    Rule(
        "context-expiry-loop",
        "error",
        HUAWEI,
        "Xiaoyi answers 99911222 by asking again with no context, and this request had none, so the user never "
        "gets an answer.",
        "Start a new context for a request without one.",
    ),
    Rule(
        "result-not-bare-task",
        "warning",
        f"A2A 1.0, section 3.1.5; {CLIENT}",
        "Xiaoyi may not read the answer.",
        "Answer a cancel or a get with the Task itself as `result`.",
    ),
    Rule(
        "blocking-returned-early",
        "warning",
        "A2A 1.0, section 3.2.2",
        "A client of `SendMessage` reads one reply, and this one has no outcome.",
        "Reply once the task has ended or is waiting for the user.",
    ),
    Rule(
        "history-not-trimmed",
        "warning",
        "A2A 1.0, section 3.2.4",
        "The request asked for no history, and the reply grows with every turn.",
        "Leave `history` out when `historyLength` is 0.",
    ),
    Rule(
        "bad-request-accepted",
        "warning",
        "A2A 1.0, sections 3.1.1, 3.3.2, 3.4.2 and 3.4.3",
        "The agent acts on a request that it should refuse.",
        "Validate first, and answer with the error.",
    ),
    Rule(
        "wrong-error-code",
        "warning",
        f"A2A 1.0, section 5.4; {HUAWEI}",
        "A client cannot tell what went wrong.",
        "Use the standard code.",
    ),
    Rule(
        "thrown-off",
        "warning",
        "A2A 1.0, sections 3.3.2 and 3.4.3",
        "Xiaoyi is not known to do what came before or beside this request, but if it does, the user gets no answer.",
        "Keep each request's state apart, and clear it on every path.",
    ),
    Rule(
        "unasked-frame",
        "warning",
        CLIENT,
        "No request is waiting for it, so Xiaoyi drops it.",
        "Speak only in reply, and greet through `GetOpening`.",
    ),
    Rule(
        "crash",
        "error",
        "OpenHarmony's ability runtime",
        "The agent threw an error that nothing caught, and the user gets no answer.",
        "Catch it, and end the task with FAILED.",
    ),
    Rule(
        "thread-blocked",
        "error",
        "OpenHarmony's ability runtime",
        "The agent holds its thread, so it can neither answer nor be cancelled, and the system may kill it.",
        "Move long work to a task pool or a worker.",
    ),
    Rule(
        "disconnected",
        "error",
        "OpenHarmony's ability runtime",
        "The agent's side closed the connection in mid-turn, so the answer is lost.",
        "Look in the app's log for why it ended.",
    ),
    Rule(
        "dead-proxy",
        "warning",
        "OpenHarmony's AgentHostProxy",
        "The agent called sendData on a closed connection, which throws.",
        "Stop its work in onDisconnect, and use the proxy that came with each request.",
    ),
    Rule(
        "flood",
        "error",
        OURS,
        f"A turn may have {MAX_TURN_FRAMES:,} frames and {MAX_TURN_CHARS:,} characters, at a rate that the link can"
        f" carry, and a connection {MAX_UNASKED} that nobody asked for.",
        "Look for a loop that never ends, and send larger chunks.",
    ),
]
