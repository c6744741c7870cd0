"""Encryption at rest for whatever Opslore must be able to present to another system."""

from cryptography.fernet import Fernet, InvalidToken
from django.conf import settings

from investigations.connectors.tools.failures import Refused


class Unreadable(Refused):
    def __init__(self) -> None:
        super().__init__("The stored credentials were encrypted with another key. Enter them again.")


def encrypt(text: str) -> str:
    return Fernet(settings.CREDENTIALS_KEY).encrypt(text.encode()).decode()


def decrypt(ciphertext: str) -> str:
    try:
        return Fernet(settings.CREDENTIALS_KEY).decrypt(ciphertext).decode()
    except InvalidToken:
        raise Unreadable from None
