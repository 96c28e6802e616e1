"""Rules about one frame on its own."""

from hmbridge.protocol.catalogue.rule import CLIENT, HUAWEI, ONE_REPORT, OURS, Rule
from hmbridge.protocol.limits import MAX_DEPTH, MAX_FRAME_BYTES, SAFE_FRAME_BYTES

RULES = [
    Rule(
        "not-json",
        "error",
        "A2A 1.0, section 9",
        "Xiaoyi cannot parse it, so the user sees nothing.",
        "Give each sendData call exactly one JSON-RPC object, with no `data:` prefix.",
    ),
    Rule(
        "unknown-envelope",
        "error",
        f"A2A 1.0, section 3.1.2; {HUAWEI}",
        "Xiaoyi finds no event in it, so the user sees nothing.",
        "Put the reply in `result.task`, `result.statusUpdate` or `result.artifactUpdate`.",
    ),
    Rule(
        "foreign-dialect",
        "error",
        "Agent Framework Kit reference; A2A 1.0, section 9",
        "Xiaoyi reads only A2A 1.0 on the device, so the user sees nothing.",
        "Put the reply in `result.task`, `result.statusUpdate` or `result.artifactUpdate`, with states such as "
        "`TASK_STATE_COMPLETED`.",
    ),
    Rule(
        "not-json-rpc",
        "warning",
        "A2A 1.0, section 9.3",
        'Without `"jsonrpc": "2.0"` it is not a JSON-RPC reply, and a strict client drops it.',
        "Add the key to every frame.",
    ),
    Rule(
        "wrong-id",
        "error",
        f"JSON-RPC 2.0; {CLIENT}",
        "Xiaoyi matches frames to requests by id, and drops this one.",
        "Copy the request's `id` into every frame of its reply.",
    ),
    Rule(
        "mixed-result",
        "error",
        "A2A 1.0, StreamResponse; JSON-RPC 2.0",
        "Xiaoyi reads one event from a frame and loses the rest.",
        "Send each in a frame of its own.",
    ),
    Rule(
        "missing-field",
        "error",
        f"A2A 1.0, section 5.7; {CLIENT}",
        "Xiaoyi drops a frame that lacks a required field.",
        "Fill it in.",
    ),
    Rule(
        "wrong-type",
        "error",
        f"A2A 1.0, section 5.5; {CLIENT}; {ONE_REPORT}",
        "Xiaoyi fails the request with -32700.",
        "Send states and roles by name, error codes as numbers, and leave out what would be null.",
    ),
    Rule(
        "snake-case",
        "error",
        "A2A 1.0, section 5.5",
        "Xiaoyi does not see keys in snake_case.",
        "Write them in camelCase.",
    ),
    Rule(
        "unknown-state",
        "error",
        f"A2A 1.0, section 5.5; {CLIENT}",
        "Xiaoyi does not know this state, so the turn cannot end on it.",
        "Use a name such as `TASK_STATE_WORKING` or `TASK_STATE_COMPLETED`.",
    ),
    Rule(
        "cancelled-spelling",
        "warning",
        f"Agent Framework Kit reference; {CLIENT}",
        "Huawei's pages write `TASK_STATE_CANCELLED`, but the kit and A2A 1.0 have one L, and the other form may "
        "not end the turn.",
        "Send `TASK_STATE_CANCELED`.",
    ),
    Rule(
        "unknown-role",
        "error",
        f"A2A 1.0, section 5.5; {CLIENT}",
        "Xiaoyi drops a frame with a role that it does not know.",
        "Send `ROLE_AGENT`, or `ROLE_USER` for the user's messages in `history`.",
    ),
    Rule(
        "wrong-role",
        "warning",
        "A2A 1.0, section 5.7",
        "Xiaoyi may not take the message as the agent's.",
        "Send `ROLE_AGENT`.",
    ),
    Rule(
        "foreign-key",
        "warning",
        f"Agent Framework Kit reference; {ONE_REPORT}",
        "That key belongs to another dialect, and a part with a `type` once made Xiaoyi drop the whole reply.",
        "Leave it out.",
    ),
    Rule(
        "timestamp-format",
        "warning",
        "A2A 1.0, section 5.6.1",
        "A strict client refuses the frame.",
        "Use `new Date().toISOString()`.",
    ),
    Rule(
        "split-character",
        "error",
        f"RFC 8259, section 8.2; {CLIENT}",
        "The frame holds half of a surrogate pair, such as an emoji cut in two, and Xiaoyi's parser refuses it.",
        "Cut text by code point, with `Array.from(text)`.",
    ),
    Rule(
        "frame-too-large",
        "error",
        "OpenHarmony's IPC parcel limit",
        f"Over {MAX_FRAME_BYTES:,} bytes sendData throws, and the user never gets the frame.",
        f"Send chunks of at most {SAFE_FRAME_BYTES:,} bytes, and files by URL.",
    ),
    Rule(
        "frame-near-limit",
        "warning",
        "OpenHarmony's IPC parcel limit",
        f"The limit of {MAX_FRAME_BYTES:,} bytes includes a header, so a slightly longer answer would be lost.",
        f"Keep frames within {SAFE_FRAME_BYTES:,} bytes.",
    ),
    Rule(
        "frame-too-deep",
        "error",
        OURS,
        f"The frame is nested more than {MAX_DEPTH} levels deep, so it cannot be checked.",
        "Flatten the data, or send it as a string.",
    ),
    Rule(
        "line-cut",
        "warning",
        "hilog keeps at most 4,096 bytes of a message",
        "The log holds only the start of this frame, so it was not checked, nor was anything concluded from what "
        "its turn lacks.",
        "Use `hmbridge watch`, which records whole frames.",
    ),
]
