"""Turns raw telemetry into anomalies. Nothing here knows which connector the telemetry came from."""
