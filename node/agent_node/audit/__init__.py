"""Bundles, and the verifier of bundles and stores."""
