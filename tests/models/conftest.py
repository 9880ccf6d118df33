from support.embedding_endpoint import endpoint  # noqa: F401
