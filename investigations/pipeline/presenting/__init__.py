"""An investigation as JSON, as Markdown and as pictures, for one viewer."""
