"""What the assistant knows about one person. It is theirs alone, and can be truly forgotten."""
