"""Clients for the embedding model and the optional LLM."""
