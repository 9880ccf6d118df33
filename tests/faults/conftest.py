from support.disk import tmp_path  # noqa: F401
