"""Finds the memories that bear on a query, and fits them into a prompt."""
