import threading
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

from pydantic import BaseModel


class ModelFailed(ValueError):
    """The model gave no usable answer. Report it: it does not mean that there was nothing to say."""


class BadAnswer(ModelFailed):
    """The model replied, but not in the form asked for, even when told what was wrong."""


@dataclass(frozen=True)
class Tool:
    """Something that the model may call. `run` gets an `arguments` instance, in the thread that asked.

    It returns text or a JSON value. If it raises ValueError, the model is told the message.
    """

    name: str
    description: str
    arguments: type[BaseModel]
    run: Callable[[Any], Any]


@dataclass
class Usage:
    """What has been spent. Share one between calls and threads; past `token_limit`, tools are withdrawn."""

    token_limit: int | None = None
    requests: int = 0
    input_tokens: int = 0
    output_tokens: int = 0
    _lock: threading.Lock = field(default_factory=threading.Lock, repr=False, compare=False)

    @property
    def tokens(self) -> int:
        return self.input_tokens + self.output_tokens

    @property
    def exhausted(self) -> bool:
        return self.token_limit is not None and self.tokens >= self.token_limit

    def add(self, input_tokens: int, output_tokens: int) -> None:
        with self._lock:
            self.requests += 1
            self.input_tokens += input_tokens
            self.output_tokens += output_tokens
