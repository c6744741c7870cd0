"""The deploy webhook: our own shape, sent from a release pipeline."""

from typing import Any

from investigations.intake.payloads.values import BadPayload, Link, Moment, Shape, Text, parse


class IncomingDeploy(Shape):
    service: Text
    ref: Text = ""
    kind: Text = "deploy"
    summary: Text = ""
    environment: Text = ""
    url: Link = ""
    timestamp: Moment = None


def read(body: Any) -> IncomingDeploy:
    deploy = parse(IncomingDeploy, body)
    if not deploy.service:
        raise BadPayload("service: name the service that changed")
    for name in ("service", "ref", "kind", "environment"):
        if len(getattr(deploy, name)) > 200:
            raise BadPayload(f"{name}: at most 200 characters")
    return deploy
