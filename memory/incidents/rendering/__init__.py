"""From a file as a team keeps it to the one text in which quotes are verified and highlighted."""

from .formats import MAX_DOCUMENT_BYTES, to_markdown
from .front_matter import FrontMatter, Unreadable, read_front_matter
from .markdown import Block, Kind, Rendered, locate, render

__all__ = [
    "MAX_DOCUMENT_BYTES",
    "Block",
    "FrontMatter",
    "Kind",
    "Rendered",
    "Unreadable",
    "locate",
    "read_front_matter",
    "render",
    "to_markdown",
]
