"""What the evidence of a run earns: citation checks, caps and outcomes, as pure functions."""
