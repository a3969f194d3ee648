"""Support vector machines and tuning, as R's e1071 package."""

__all__: list[str] = []
