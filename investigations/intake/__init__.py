"""Webhooks in, rules that start investigations, and notifications out."""
