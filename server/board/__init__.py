"""A local, read-only web page over the project's memory."""
