"""Text tables: bytes (`source`), then `fields` and their layout, then typed `columns`."""
