"""What the parts of the benchmark share."""

import json
import time
from functools import cached_property
from http.client import HTTPConnection

from django.conf import settings

from accounts.actors import Actor
from accounts.models import Team, User
from memory.search.embedding import Embedder
from tests.factories import make_token

FULL_PRECISION = f"{settings.EMBEDDING_MODEL}#onnx/model.onnx"


def owner_of(slug):
    return Actor.person(Team.objects.get(slug=slug), User.objects.get(username="owner"))


def timed(function, inputs):
    """Each call's result, and its wall time in milliseconds."""
    results, times = [], []
    for one in inputs:
        start = time.perf_counter()
        results.append(function(one))
        times.append(1000 * (time.perf_counter() - start))
    return results, times


class Client:
    """One token on one kept-alive connection. It is plain, since it shares the server's cores."""

    def __init__(self, port, actor, *scopes):
        self.connection = HTTPConnection("127.0.0.1", port, timeout=60)
        self.root = f"/api/v1/teams/{actor.team.slug}/"
        self.headers = {
            "Authorization": f"Bearer {make_token(actor, *scopes)}",
            "Content-Type": "application/json",
        }

    def send(self, method, path, body=None):
        address = path if path.startswith("/") else self.root + path
        self.connection.request(method, address, body and json.dumps(body).encode(), self.headers)
        response = self.connection.getresponse()
        content = response.read()
        if response.status not in (200, 201):
            raise ConnectionError(f"{method} {address}: {response.status} {content[:200]}")
        return content

    def recall(self, query, limit=5):
        body = {"text": query["text"], "labels": query["labels"], "limit": limit}
        return json.loads(self.send("POST", "recall/", body))["results"]


class Bench:
    def __init__(self, notes, queries, web, seconds):
        self.notes, self.queries, self.web, self.seconds = notes, queries, web, seconds
        self.texts = [query["text"] for query in queries]
        self.port = int(web.wait_for_output(r"Listening at \S+:(\d+)/")[1])

    def client(self, slug, *scopes):
        return Client(self.port, owner_of(slug), "read", *scopes)

    @cached_property
    def full_precision(self):
        return Embedder(FULL_PRECISION)
