"""Local regression and likelihood, as R's locfit package."""

__all__: list[str] = []
