"""The one typed tool interface, in two levels.

A connector implements the protocols in `sources`, and only fetches raw telemetry for a window. A
`probe.Probe` sits on top of one connector for one run. It answers the `requests` with `readings`, so
that the measuring is the same for a recording and for a live system.
"""
