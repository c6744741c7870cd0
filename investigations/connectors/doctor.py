from collections.abc import Iterator

from investigations.connectors.live.destinations import Destination
from investigations.connectors.models import Connector
from investigations.connectors.tools.failures import Refused, SourceError


def checks() -> Iterator[tuple[str, bool, str]]:
    for connector in Connector.objects.filter(is_enabled=True, team__is_active=True).select_related("team"):
        name = f"connector {connector.team.slug}/{connector.name}"
        try:
            live = connector.open()
            # Testing a destination in full would post a message each time the doctor is run.
            yield name, True, live.check_quietly() if isinstance(live, Destination) else live.test()
        except SourceError as error:
            mend = "Enter new credentials" if isinstance(error, Refused) else "Check its address and settings"
            yield name, False, f"{error} {mend} at {connector.get_absolute_url()}"
