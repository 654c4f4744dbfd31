"""The on-disk layouts, each mapped onto the vocabulary in model.py."""
