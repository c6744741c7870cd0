"""What a run may spend, and what it has spent."""

import threading
import time
from dataclasses import dataclass, field


@dataclass(frozen=True)
class Budget:
    tool_calls: int = 30
    """For each stage; its lines of inquiry share them."""
    model_turns: int = 12
    """For each question of a stage."""
    model_tokens: int = 400_000
    triage_rounds: int = 3
    fresh_rounds: int = 2
    review_rounds: int = 2
    lines_at_once: int = 4
    seconds: float = 600


class Cancelled(Exception):
    """The run was cancelled. Raised from the next tool call or model turn."""


@dataclass
class Meter:
    """Shared by the threads of one run: change a count only under `lock`."""

    budget: Budget = field(default_factory=Budget)
    tool_calls: int = 0
    model_turns: int = 0
    model_tokens: int = 0
    out_of_tokens: bool = False
    notices: list[str] = field(default_factory=list)
    """What the report must say about how the run went: limits reached, fallbacks."""
    cancelled: threading.Event = field(default_factory=threading.Event)
    lock: threading.Lock = field(default_factory=threading.Lock)
    began: float = field(default_factory=time.monotonic)

    @property
    def seconds(self) -> float:
        return time.monotonic() - self.began

    @property
    def seconds_left(self) -> float:
        return self.budget.seconds - self.seconds

    def notice(self, text: str) -> None:
        with self.lock:
            if text not in self.notices:
                self.notices.append(text)

    def stop_if_cancelled(self) -> None:
        if self.cancelled.is_set():
            raise Cancelled

    def expect_tokens(self, tokens: int) -> None:
        """Count the tokens as gone if this many more would pass the limit."""
        if self.model_tokens + tokens >= self.budget.model_tokens:
            self.out_of_tokens = True

    def exhausted(self) -> bool:
        """Whether the run's time or tokens are gone, which ends all use of tools."""
        if self.seconds_left <= 0:
            self.notice(f"The run reached its limit of {self.budget.seconds:g} seconds and stopped reading.")
            return True
        if self.out_of_tokens:
            self.notice(
                f"The run reached its limit of {self.budget.model_tokens:,} tokens and stopped reading."
            )
            return True
        return False
