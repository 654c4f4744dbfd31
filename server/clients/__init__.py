"""Set-up for agent clients."""
