"""PagerDuty: adds an investigation's result to its incident as a note."""

from urllib.parse import quote

from investigations.connectors.live.base import Setting, expecting, listed
from investigations.connectors.live.destinations import INVESTIGATION, Destination, Message


class PagerDuty(Destination):
    title = "PagerDuty"
    purpose = "A note on the incident when its investigation ends"
    default_address = "https://api.pagerduty.com"
    takes = (
        Setting("token", "API key", "A REST API key that may write.", required=True, secret=True),
        Setting(
            "sender", "From", "The e-mail address of the PagerDuty user who adds the notes.", required=True
        ),
    )

    def headers(self) -> dict[str, str]:
        return {
            "Authorization": f"Token token={self.values['token']}",
            "Accept": "application/vnd.pagerduty+json;version=2",
            "From": self.values["sender"],
        }

    @expecting("PagerDuty")
    def test(self) -> str:
        services = self.http.get("/services", {"limit": 100}).json()["services"]
        return f"Found {listed('service', (service['name'] for service in services))}."

    def wants(self, event: str) -> bool:
        return event == INVESTIGATION

    def deliver(self, message: Message) -> None:
        note = {"content": f"{message.title}\n{message.text[:1500]}\n{message.url}"}
        self.http.post(f"/incidents/{quote(message.pagerduty_incident, safe='')}/notes", json={"note": note})
