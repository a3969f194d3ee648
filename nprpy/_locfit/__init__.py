"""Local regression and likelihood, as R's locfit package."""
