"""Interactions, receipts, profiles and reputation."""
