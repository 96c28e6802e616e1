"""Polling with a deadline."""

from collections.abc import Callable

from tenacity import Retrying, retry_if_result, stop_after_delay, wait_exponential


def poll[T](look: Callable[[], T], timeout: float, *, until: Callable[[T], bool] = bool, longest_pause: float = 1) -> T:
    """Look until the answer is the one wanted or the time is up, and return the last answer."""
    return Retrying(
        retry=retry_if_result(lambda answer: not until(answer)),
        stop=stop_after_delay(timeout),
        wait=wait_exponential(0.05, max=longest_pause),
        retry_error_callback=lambda state: state.outcome and state.outcome.result(),
    )(look)
