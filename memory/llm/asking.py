import time
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Any, Literal, TypeVar

from django.conf import settings

from memory.llm.data import DATA_LIMIT, marked
from memory.llm.values import ModelFailed, Tool, Usage

T = TypeVar("T")

PROMPTS = Path(__file__).parent / "prompts"


def configured() -> bool:
    return bool(settings.MODEL)


def ask(
    answer: type[T],
    prompt: Path | Sequence[Path],
    data: Mapping[str, Any],
    *,
    limit: int = DATA_LIMIT,
    conversation: Sequence[tuple[Literal["user", "assistant"], str]] = (),
    tools: Sequence[Tool] = (),
    check: Callable[[T], object] | None = None,
    turns: int = 3,
    seconds: float | None = None,
    usage: Usage | None = None,
    trace: list[dict[str, Any]] | None = None,
) -> T:
    """Ask the model for an `answer`: a pydantic model, or `str` for free text. Raises ModelFailed.

    `prompt` is our own instructions, in files. Everything else goes in `data`, whose values, like tools'
    results, arrive marked as data, redacted and cut to `limit` characters each. `conversation` is a
    person's chat so far, ending with their message. An answer that does not parse, or for which `check`
    raises ValueError, is sent back with the reason. `turns` bounds the requests, and `seconds` the time that
    they take together. `trace` gains a redacted JSON entry for each request.

    Call it outside any transaction or lock, and not from async code.
    """
    if not configured():
        raise ModelFailed("No language model is configured. Set OPSLORE_MODEL.")
    from memory.llm.exchange import Exchange
    from memory.llm.provider import connect

    files = [*([prompt] if isinstance(prompt, Path) else prompt), PROMPTS / "data.md"]
    if answer is not str:
        files.append(PROMPTS / "answer.md")
    deadline = None if seconds is None else time.monotonic() + seconds
    with connect(deadline) as send:
        exchange = Exchange(
            send, answer, tools, check, limit, usage or Usage(), [] if trace is None else trace
        )
        exchange.begin(
            "\n".join(file.read_text(encoding="utf-8") for file in files),
            "\n\n".join(marked(name, value, limit) for name, value in data.items()),
            conversation,
        )
        return exchange.finish(turns)
