"""The smoothers that return a curve and no model."""
