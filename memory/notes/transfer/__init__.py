"""Notes to and from JSON Lines and CSV files."""
