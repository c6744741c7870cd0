"""Connectors to running systems, one file a service. None of them touches the database."""
