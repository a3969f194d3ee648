"""R's random stream, its generators, and their distributions."""

__all__: list[str] = []
