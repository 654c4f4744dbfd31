"""The board: a local, read-only web page over the same calls as the tools."""
