"""The analyst's measurements, as tools for a model."""

from typing import Any

from pydantic import BaseModel

from investigations.connectors.tools.requests import MEASURING_TOOLS, CallTool, Request
from investigations.reasoners.base import Tools
from investigations.reasoners.case import Case
from investigations.reasoners.model.briefing import in_full
from memory.llm import Tool

RECALLS_A_QUESTION = 3


class RecallNotes(BaseModel):
    """Recall the team's notes that are closest to a text. Notes are hypotheses, and cannot be cited."""

    text: str


def toolset(case: Case, tools: Tools) -> list[Tool]:
    recalls: list[str] = []

    def read(request: Request) -> Any:
        if observations := tools.read(request):
            return [in_full(observation) for observation in observations]
        if not tools.calls_left:
            return "This stage has no tool calls left. Answer with what you have."
        obstacles = [spot.detail for spot in case.blind_spots if spot.signal == request.signal]
        return " ".join(["No connector could answer. That is a blind spot, not evidence.", *obstacles])

    def recall(request: RecallNotes) -> Any:
        recalls.append(request.text)
        if len(recalls) > RECALLS_A_QUESTION:
            return "No more notes can be recalled for this question."
        return tools.recall(request.text)

    requests = [request for request in MEASURING_TOOLS if request.signal in tools.signals]
    if tools.opaque_tools():
        requests.append(CallTool)
    return [
        *(Tool(request.tool, _described(request), request, read) for request in requests),
        Tool("recall_notes", _described(RecallNotes), RecallNotes, recall),
    ]


def _described(request: type[BaseModel]) -> str:
    return " ".join((request.__doc__ or "").split())
