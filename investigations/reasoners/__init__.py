"""Who answers each stage: the built-in analyst, or a language model."""
