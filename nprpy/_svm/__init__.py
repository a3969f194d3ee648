"""Support vector machines, and the tuning of a model's parameters."""
