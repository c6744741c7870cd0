"""Requests to the provider, through pydantic-ai."""

import asyncio
import os
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

from django.conf import settings
from pydantic_ai.direct import model_request
from pydantic_ai.messages import ModelMessage, ModelResponse
from pydantic_ai.models import Model, ModelRequestParameters, infer_model
from pydantic_ai.providers import Provider, infer_provider_class
from pydantic_ai.settings import ModelSettings

from memory.llm.values import ModelFailed
from memory.screening import redact_secrets

Send = Callable[[list[ModelMessage], ModelRequestParameters], ModelResponse]


@contextmanager
def connect(deadline: float | None) -> Iterator[Send]:
    """A blocking way to send requests. No event loop runs between them, so tools may use the database."""
    try:
        model = _model()
    except Exception as error:
        raise _failure("OPSLORE_MODEL cannot be used", error) from None

    def send(messages: list[ModelMessage], parameters: ModelRequestParameters) -> ModelResponse:
        seconds = settings.MODEL_TIMEOUT
        if deadline is not None:
            seconds = max(0.0, min(seconds, deadline - time.monotonic()))
        request = model_request(
            model,
            messages,
            model_settings=ModelSettings(max_tokens=settings.MODEL_MAX_OUTPUT_TOKENS, timeout=seconds + 1),
            model_request_parameters=parameters,
        )
        try:
            return runner.run(asyncio.wait_for(request, seconds))
        except TimeoutError:
            raise ModelFailed(f"The model did not answer within {seconds:.3g} s.") from None
        except Exception as error:  # Each provider's client raises its own kinds.
            raise _failure("The request to the model failed", error) from None

    with asyncio.Runner(loop_factory=asyncio.new_event_loop) as runner:
        runner.run(model.__aenter__())
        try:
            yield send
        finally:
            runner.run(model.__aexit__(None, None, None))


def _model() -> Model:
    if not settings.MODEL_BASE_URL:
        return infer_model(settings.MODEL)
    # "openai:" means the Responses API, which few local servers speak. All speak Chat Completions.
    provider, _, name = settings.MODEL.partition(":")
    return infer_model(f"openai-chat:{name}" if provider == "openai" else settings.MODEL, _local_provider)


def _local_provider(name: str) -> Provider[Any]:
    key = os.environ.get(f"{name.partition('-')[0].upper()}_API_KEY") or "unset"
    provider: Callable[..., Provider[Any]] = infer_provider_class(name)
    return provider(base_url=settings.MODEL_BASE_URL, api_key=key)


def _failure(what: str, error: Exception) -> ModelFailed:
    # A provider's error can quote the key or the request.
    return ModelFailed(f"{what}: {redact_secrets(str(error) or type(error).__name__)[:300]}")
