"""Encryption at rest: the key of a home, its password, and the tables of a store that it seals."""
