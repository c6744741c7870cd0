from investigations.assistant.admin import gateways, knowledge

__all__ = ["gateways", "knowledge"]
