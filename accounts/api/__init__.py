"""The bases of the REST API. Each app's `api.py` builds its routes on `views`."""
