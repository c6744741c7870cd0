"""Puts one stage's question to the model, within the run's budget."""

from collections import Counter
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any, TypeVar

from pydantic import BaseModel

from investigations.reasoners.base import Tools
from investigations.reasoners.budget import Meter
from investigations.reasoners.case import Case
from investigations.reasoners.model.briefing import briefing, without_note_words
from investigations.reasoners.model.toolset import toolset
from memory import llm

AnswerT = TypeVar("AnswerT", bound=BaseModel)

PROMPTS = Path(__file__).parent / "prompts"
DATA_LIMIT = 8_000
# The share of a run's time that a model may not use, so that the analyst can still read after a slow one.
KEPT_FOR_THE_ANALYST = 0.25


class Spent(Exception):
    """The run has no time or tokens left for another turn."""


class Asker:
    def __init__(self, meter: Meter) -> None:
        self.meter = meter
        self.largest_turn = 0
        self._turns: Counter[tuple[str, int, str]] = Counter()
        self._lost_stages: set[str] = set()
        self._given_up = False

    def give_up(self, reason: str) -> None:
        if not self._given_up:
            self._given_up = True
            self.meter.notice(f"{reason.rstrip('.')}. The built-in analyst finished the run.")

    def ask(
        self,
        answer: type[AnswerT],
        stage: str,
        case: Case,
        tools: Tools | None = None,
        *,
        about: str = "",
        data: Mapping[str, Any] | None = None,
        check: Callable[[AnswerT], object] | None = None,
    ) -> AnswerT | None:
        """The model's answer, or None with a notice for the report. `about` tells lines of a stage apart."""
        question = (stage, case.round, about)
        turns = self.meter.budget.model_turns - self._turns[question]
        seconds = self.meter.seconds_left - KEPT_FOR_THE_ANALYST * self.meter.budget.seconds
        if seconds <= 0:
            self.give_up("The model used up its share of the run's time")
        if self._given_up or stage in self._lost_stages or turns < 1:
            return None
        shown = briefing(case) | dict(data or {})
        if tools and (opaque := tools.opaque_tools()):
            shown["tools for call_tool"] = opaque
        usage = _Metered(self)
        try:
            given = llm.ask(
                answer,
                [PROMPTS / "rules.md", PROMPTS / f"{stage}.md"],
                shown,
                limit=DATA_LIMIT,
                tools=toolset(case, tools) if tools else (),
                check=check,
                turns=turns,
                seconds=seconds,
                usage=usage,
            )
        except Spent:
            self.meter.notice("The built-in analyst finished the run from what had been read.")
        except llm.BadAnswer as error:
            self._lost_stages.add(stage)
            self.meter.notice(f"The built-in analyst took over the step '{stage}'. {error}")
        except llm.ModelFailed as error:
            # The provider's client has already retried. Waiting again at every stage would use up the run.
            self.give_up(str(error))
        else:
            return answer.model_validate(
                without_note_words(given.model_dump(mode="json"), case.guidance.notes)
            )
        finally:
            self._turns[question] += usage.requests
        return None


class _Metered(llm.Usage):
    """One question's usage. `exhausted` is read before every turn, so that is where a run stops."""

    def __init__(self, asker: Asker) -> None:
        super().__init__()
        self.asker = asker

    @property
    def exhausted(self) -> bool:
        meter = self.asker.meter
        meter.stop_if_cancelled()
        # Leave room for the turns that other lines may have under way, so that the limit is not passed.
        meter.expect_tokens(self.asker.largest_turn * meter.budget.lines_at_once)
        if meter.exhausted():
            raise Spent
        return False

    def add(self, input_tokens: int, output_tokens: int) -> None:
        super().add(input_tokens, output_tokens)
        meter = self.asker.meter
        with meter.lock:
            meter.model_turns += 1
            meter.model_tokens += input_tokens + output_tokens
            self.asker.largest_turn = max(self.asker.largest_turn, input_tokens + output_tokens)
