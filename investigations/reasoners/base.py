"""The questions that the pipeline asks, and the tools that a reasoner may use to answer them.

One reasoner serves one run, so it may remember things between stages. `investigate`, `attribute`,
`challenge` and `track` are called from several threads at once.
"""

from typing import Literal, Protocol

from investigations.connectors.tools.requests import Request
from investigations.connectors.tools.sources import OpaqueTool
from investigations.reasoners.case import Case, RecalledNote
from investigations.verdict.answers import (
    Attribution,
    Challenge,
    Conclusion,
    Draft,
    Inquiry,
    Leads,
    Review,
    Scores,
    Triage,
    Writeup,
)
from investigations.verdict.evidence import Observation
from investigations.verdict.lines import Line, Verdict

Track = Literal["signal", "context", "follow_up"]


class Tools(Protocol):
    """The budgeted way to the connectors."""

    @property
    def signals(self) -> frozenset[str]:
        """The kinds of data that some connector offers: metrics, logs, traces, changes."""

    @property
    def calls_left(self) -> int:
        """What remains of this stage's tool calls."""

    def read(self, request: Request) -> list[Observation]:
        """Put the request to every connector that offers it: one observation for each that answers.

        A connector that cannot answer becomes a blind spot in the case, and past the stage's budget
        nothing is asked, so the list may be empty. A request that this run has made before costs
        nothing and returns the same observations.
        """

    def opaque_tools(self) -> list[OpaqueTool]:
        """The allowed tools of MCP servers, which a `CallTool` request names."""

    def recall(self, text: str) -> list[RecalledNote]:
        """Recall notes again. They join the case's guidance, and cost no tool call."""


class Reasoner(Protocol):
    # Both flows.

    def triage(self, case: Case, tools: Tools) -> Triage:
        """Measure the signal without naming a cause. A further round sees `case.triage`."""

    def write(self, case: Case, verdict: Verdict) -> Writeup:
        """Put into words the verdict that code has settled. `cause` must be `verdict.line`."""

    # The default flow.

    def draft(self, case: Case, tools: Tools) -> Draft:
        """Raise hypotheses. In a fresh round, `case.lines` holds what has been ruled out."""

    def investigate(self, case: Case, line: Line, tools: Tools) -> Inquiry:
        """Test one hypothesis, decisive test first. An empty answer leaves it untested.

        Lines about a suspect or from a note go first, and the others see their evidence in `case.lines`.
        """

    def score(self, case: Case, lines: list[Line]) -> Scores:
        """Judge this round's lines that have evidence."""

    def attribute(self, case: Case, line: Line, tools: Tools) -> Attribution | None:
        """Name the specific thing at fault, for a standing line whose decisive test ran."""

    def challenge(self, case: Case, line: Line, tools: Tools) -> Challenge:
        """Attack a standing line. Its confidence can rise only if it survives every attack."""

    # The six-stage flow.

    def track(self, case: Case, track: Track, question: str, tools: Tools) -> Leads:
        """Break the alerting signal down (`signal`), read changes, demand and dependencies
        (`context`), or answer the review's question (`follow_up`)."""

    def combine(self, case: Case, reports: list[Leads]) -> Leads:
        """Merge the reports of every track so far. The result replaces `case.lines`."""

    def conclude(self, case: Case) -> Conclusion:
        """Propose a kind of conclusion about one of `case.lines`."""

    def review(self, case: Case, conclusion: Conclusion, verdict: Verdict) -> Review:
        """Check the proposal. `verdict` is what code makes of it as it stands."""
