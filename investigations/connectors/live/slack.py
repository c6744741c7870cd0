"""Slack: notifications, and the bot token with which seeding and the workspace scan read."""

from typing import TYPE_CHECKING, Any
from urllib.request import Request

from investigations.connectors.live.base import Setting, expecting
from investigations.connectors.live.destinations import SENDS, Destination, Message
from investigations.connectors.tools.failures import Refused, SourceError

if TYPE_CHECKING:
    from slack_sdk import WebClient

_REFUSALS = (
    "invalid_auth",
    "not_authed",
    "token_revoked",
    "token_expired",
    "account_inactive",
    "missing_scope",
)


class Slack(Destination):
    title = "Slack"
    purpose = "Notifications, incident channels and workspace knowledge"
    default_address = "https://slack.com/api"
    takes = (
        Setting("token", "Bot token", "From your own Slack app.", required=True, secret=True),
        Setting("channel", "Channel", "For notifications, such as #incidents. Invite the app to it first."),
        SENDS,
    )

    def check_quietly(self) -> str:
        identity = self._call("auth.test", {})
        return f"Signed in to {identity.get('team', 'Slack')} as {identity.get('user', 'the app')}."

    def test(self) -> str:
        found = self.check_quietly()
        if not self.values["channel"] or self.values["sends"] == "nothing":
            return f"{found} It sends no notifications."
        self._post("Opslore can post here.")
        return f"{found} A test message went to {self.values['channel']}."

    def wants(self, event: str) -> bool:
        return bool(self.values["channel"]) and super().wants(event)

    def deliver(self, message: Message) -> None:
        self._post(
            f"*{_escaped(message.title)}*\n{_escaped(message.text[:2500])}\n<{message.url}|Open in Opslore>"
        )

    def _post(self, text: str) -> None:
        self._call(
            "chat.postMessage", {"channel": self.values["channel"], "text": text, "unfurl_links": "false"}
        )

    @expecting("Slack")
    def _call(self, method: str, form: dict[str, str]) -> dict[str, Any]:
        answer = self.http.post(f"/{method}", data=form).json()
        if not answer["ok"]:
            error = str(answer.get("error"))[:100]
            raise (Refused if error in _REFUSALS else SourceError)(f"Slack answered {error}.")
        return answer

    def client(self) -> "WebClient":
        """The SDK's client, sending through the same guard as every other request."""
        from slack_sdk import WebClient

        http = self.http

        class Guarded(WebClient):
            def _perform_urllib_http_request_internal(self, url: str, req: Request) -> dict[str, Any]:
                headers = {"Content-Type": req.get_header("Content-type", "")}
                try:
                    reply = http.send("POST", f"/{url.rpartition('/')[2]}", content=req.data, headers=headers)
                except SourceError as error:
                    # What the SDK's own transport raises, and so what its callers expect.
                    raise OSError(str(error)) from None
                return {"status": reply.status, "headers": dict(reply.headers), "body": reply.text}

        return Guarded(self.values["token"], base_url=f"{self.address.rstrip('/')}/")


def _escaped(text: str) -> str:
    """So that an alert's words can neither mention the channel nor disguise a link."""
    return text.replace("&", "&amp;").replace("<", "&lt;").replace(">", "&gt;")
