"""The knowledge graph: services, resources, their other names, and what depends on what."""
