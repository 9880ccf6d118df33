"""The readable forms that `import` takes and `export` writes."""
