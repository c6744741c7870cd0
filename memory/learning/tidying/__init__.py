"""Periodic work for each team: when it runs, and the lists that it makes for reviewers."""
