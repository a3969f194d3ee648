"""Linear inverse problems."""

__all__: list[str] = []
