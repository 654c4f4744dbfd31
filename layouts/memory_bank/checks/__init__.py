"""The rules of the bank."""
