"""The tools: arguments in, one call down, text out."""
