"""What a benchmark hands back. Each module here has `run() -> list[Figure]`."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Figure:
    name: str
    value: float
    unit: str  # "x", "ms", "s", "MB"
    at_least: float | None = None
    at_most: float | None = None
    detail: str = ""  # the raw numbers behind a ratio

    @property
    def met(self) -> bool:
        return (self.at_least is None or self.value >= self.at_least) and (
            self.at_most is None or self.value <= self.at_most
        )
