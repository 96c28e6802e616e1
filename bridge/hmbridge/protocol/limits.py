"""Every bound on what the checker reads and remembers. docs/rules.md is written from these."""

MAX_FRAME_BYTES = 204_800  # the platform's parcel, header included
SAFE_FRAME_BYTES = 200_000
MAX_DEPTH = 100
MAX_TURN_FRAMES = 50_000
MAX_TURN_CHARS = 32_000_000
MAX_LINE_CHARS = 2_000_000  # read of a line; a frame at the platform's limit fits even if all of it is escaped
MAX_SKIPPED_CHARS = 200_000_000  # passed over in search of a line's end
MAX_AGENTS = 1_000
MAX_PROMPT_CHARS = 20_000  # nobody says or types more to Xiaoyi

MAX_OPEN_TURNS = 10_000
REMEMBERED_TURNS = 1_000
REMEMBERED_CHARS = 16_000_000
REMEMBERED_ARTIFACTS = MAX_TURN_FRAMES
REMEMBERED_UNASKED = 100
MAX_UNASKED = 100  # in one test, on one connection
MAX_GREETING_FRAMES = 5
MAX_REPEATS = 5  # findings of one kind that are listed before the rest become a count

XIAOYI_IDLE_MS = 100_000
IN_FLIGHT_MS = 100  # how long after a cancel's answer a frame may still have been queued
IN_FLIGHT_FRAMES = 2  # the same, for frames without times
BURST_SILENCE_MS = 500
