"""The pages for investigations. Importing a module registers its pages."""

from investigations.pipeline.admin import instructions, listing, observations, report

__all__ = ["instructions", "listing", "observations", "report"]
