"""From a formula and data to a model frame."""
