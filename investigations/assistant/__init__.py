"""The assistant that people talk to: in a terminal, on chat platforms, and the pages about what it knows."""
