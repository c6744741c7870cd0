"""The MCP endpoint: the same tokens, scopes and limits as REST, in front of the official SDK's server.

An app offers tools by listing them as `TOOLS` in its `mcp.py`. A tool is a plain function that takes an
`Actor` and typed arguments, and returns a dict. Its docstring is its description.
"""

from config.mcp.endpoint import Endpoint

application = Endpoint()
