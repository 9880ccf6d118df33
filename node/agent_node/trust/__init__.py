"""What counts, and who may read it. Sync, audit and restore all ask here."""
