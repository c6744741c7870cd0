"""What the OpenAPI description says of every route: its token and its errors."""

from typing import Any

from drf_spectacular import openapi
from drf_spectacular.extensions import OpenApiAuthenticationExtension
from drf_spectacular.utils import Direction
from rest_framework import serializers

_ERRORS = {
    "400": "The request is invalid.",
    "401": "The token is missing, expired or revoked.",
    "403": "The token's scopes or its holder's role do not allow this.",
    "404": "It does not exist, or the caller may not see it.",
    "409": "It changed since the caller saw it, or the feature is switched off.",
    "413": "The request is past a limit.",
    "415": "The body is not JSON.",
    "429": "The token is past its rate limit.",
}


class ErrorSerializer(serializers.Serializer[Any]):
    code = serializers.CharField()
    detail = serializers.CharField()

    def get_fields(self) -> dict[str, Any]:
        # Declared as an attribute, this would hide the serializer's own `fields`.
        problems = serializers.DictField(child=serializers.ListField(child=serializers.CharField()))
        return {**super().get_fields(), "fields": problems}


class BearerScheme(OpenApiAuthenticationExtension):
    target_class = "accounts.api.protocol.BearerAuthentication"
    name = "token"

    def get_security_definition(self, auto_schema: openapi.AutoSchema) -> dict[str, str]:
        return {"type": "http", "scheme": "bearer"}


class AutoSchema(openapi.AutoSchema):
    def _get_response_bodies(self, direction: Direction = "response") -> dict[str, Any]:
        errors = {
            status: self._get_response_for_code(ErrorSerializer, status) | {"description": description}
            for status, description in _ERRORS.items()
        }
        return dict(sorted((errors | super()._get_response_bodies(direction)).items()))
