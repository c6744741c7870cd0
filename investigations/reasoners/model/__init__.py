"""The reasoner that asks a language model, with the built-in analyst to fall back on."""

from investigations.reasoners.model.reasoner import ModelReasoner

__all__ = ["ModelReasoner"]
