"""The assistant on chat platforms: one module for each, behind the interface in `protocol`."""
