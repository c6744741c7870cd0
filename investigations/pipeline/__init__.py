"""The two flows, their budgets, and the investigations that run them."""
