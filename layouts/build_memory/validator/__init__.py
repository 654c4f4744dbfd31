"""The validator layout."""
