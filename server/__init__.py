"""Ways in: the MCP app and its transports, the command line, client set-up and the board."""
