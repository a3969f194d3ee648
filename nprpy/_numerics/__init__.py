"""Numerical methods that several families share. They know nothing of frames or formulas."""
