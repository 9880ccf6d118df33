"""Extraction from transcripts, and consolidation."""
