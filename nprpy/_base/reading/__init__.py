"""Text tables: bytes (`source`), then `fields`, their `layout`, and typed `columns`."""
