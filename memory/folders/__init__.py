"""Folders of Markdown memories in OpenSRE's format. Nothing here touches the database."""
