"""R's base graphics on matplotlib."""

__all__: list[str] = []
