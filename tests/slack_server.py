"""A local server that speaks the reading half of Slack's Web API, awkward habits included."""

import json
import threading
from collections import defaultdict
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qsl, urlsplit

from slack_sdk import WebClient

from memory.slack import WebApi


class SlackServer:
    """Use it in a `with` block, and fill `users`, `channels` and `messages` with Slack's own JSON.

    Pages hold `page_size` rows whatever was asked for, as Slack's may. `faults[method]` lists what the
    next calls get in turn: None (the usual answer), an HTTP status, or one of Slack's error codes.
    `calls` records each (method, parameters), and `handlers` takes further methods.
    """

    token = "local-test-token"
    team_id = "T0HOME"

    def __init__(self, users=(), channels=(), messages=None, page_size=2):
        self.users, self.channels, self.messages = list(users), list(channels), dict(messages or {})
        self.page_size = page_size
        self.faults = defaultdict(list)
        self.calls = []
        self.handlers = {
            "auth.test": lambda params: {"team_id": self.team_id, "team": "Example Shop"},
            "users.info": self._user,
            "users.list": lambda params: self._page("members", self.users, params),
            "conversations.list": self._channels,
            "conversations.history": self._messages,
            "conversations.replies": self._messages,
        }

    def __enter__(self):
        self._server = ThreadingHTTPServer(("127.0.0.1", 0), _Handler)
        self._server.slack = self
        self.url = f"http://127.0.0.1:{self._server.server_port}/api/"
        threading.Thread(target=self._server.serve_forever, args=(0.01,), daemon=True).start()
        return self

    def __exit__(self, *exception):
        self._server.shutdown()
        self._server.server_close()

    def client(self, token=None):
        return WebApi(WebClient(token or self.token, base_url=self.url))

    def answer(self, method, params, authorization):
        self.calls.append((method, params))
        fault = self.faults[method].pop(0) if self.faults[method] else None
        if isinstance(fault, int):
            return fault, {"ok": False, "error": "ratelimited" if fault == 429 else "internal_error"}
        if authorization != f"Bearer {self.token}":
            fault = "invalid_auth"
        handler = self.handlers.get(method, lambda params: {"error": "unknown_method"})
        body = {"error": fault} if fault else handler(params)
        return 200, {"ok": "error" not in body, **body}

    def _page(self, key, rows, params):
        start = int(params.get("cursor") or 0)
        end = start + min(self.page_size, int(params.get("limit", 100)))
        return {
            key: rows[start:end],
            "response_metadata": {"next_cursor": str(end) if end < len(rows) else ""},
        }

    def _user(self, params):
        found = [user for user in self.users if user["id"] == params["user"]]
        return {"user": found[0]} if found else {"error": "user_not_found"}

    def _channels(self, params):
        private = "private_channel" in params.get("types", "")
        return self._page(
            "channels", [c for c in self.channels if private or not c.get("is_private")], params
        )

    def _messages(self, params):
        channel = next((channel for channel in self.channels if channel["id"] == params["channel"]), None)
        if not channel or not channel.get("is_member"):
            return {"error": "not_in_channel" if channel else "channel_not_found"}
        rows = sorted(self.messages.get(channel["id"], []), key=lambda row: float(row["ts"]))
        if "ts" in params:
            return self._page(
                "messages", [row for row in rows if row.get("thread_ts") == params["ts"]], params
            )
        replies = [row["thread_ts"] for row in rows if row.get("thread_ts", row["ts"]) != row["ts"]]
        top = [row for row in reversed(rows) if row.get("thread_ts", row["ts"]) == row["ts"]]
        return self._page(
            "messages", [{**row, "reply_count": replies.count(row["ts"])} for row in top], params
        )


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        address = urlsplit(self.path)
        body = self.rfile.read(int(self.headers.get("Content-Length") or 0)).decode()
        sent = json.loads(body or "{}") if "json" in self.headers.get("Content-Type", "") else parse_qsl(body)
        params = dict(parse_qsl(address.query)) | dict(sent)
        method = address.path.rsplit("/", 1)[-1]
        status, answer = self.server.slack.answer(method, params, self.headers.get("Authorization"))
        data = json.dumps(answer).encode()
        self.send_response(status)
        self.send_header("Content-Type", "application/json; charset=utf-8")
        self.send_header("Content-Length", str(len(data)))
        if status == 429:
            self.send_header("Retry-After", "0")
        self.end_headers()
        self.wfile.write(data)

    do_GET = do_POST

    def log_message(self, *args):
        pass
