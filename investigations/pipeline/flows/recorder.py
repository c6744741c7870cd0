"""A flow's only link to storage. This base keeps nothing, so a flow runs with no database."""

from investigations.pipeline.stages import Stage
from investigations.reasoners.case import Case, RecalledNote


class Recorder:
    def entered(self, stage: Stage, case: Case) -> None:
        """A stage begins. Called from the flow's own thread, while no other is at work."""

    def recall(self, text: str) -> list[RecalledNote]:
        """The team's notes that are closest to the text."""
        return []

    def leave_thread(self) -> None:
        """A thread that followed a line of inquiry is about to be put down."""
