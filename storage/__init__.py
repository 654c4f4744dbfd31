"""Bytes: the root, locks, transactions, splicing, git, the store and the cache."""
