"""How memory learns: proposals, grades, reviews, curation and tidy-ups."""
