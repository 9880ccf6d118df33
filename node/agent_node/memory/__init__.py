"""What the records mean: keys, versions, lifecycle and write policy."""
