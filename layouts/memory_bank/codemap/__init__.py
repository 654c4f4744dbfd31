"""The codemap layout."""
