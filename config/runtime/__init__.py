"""The embedded services and the processes of an installation: install, start, supervise, back up."""
