"""Why a question went unanswered. Each is a blind spot; a query that found nothing is not."""


class SourceError(Exception):
    """The source could not answer. The message is shown to people, so it holds no credential."""


class Refused(SourceError):
    """The credentials were refused."""


class TimedOut(SourceError):
    """No answer came in time."""


class NotCovered(SourceError):
    """The source holds nothing for that time or service, so its silence means nothing."""


class NotConnected(SourceError):
    """The connector has no such data or tool."""
