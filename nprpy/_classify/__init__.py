"""Nearest neighbours and discriminant analysis."""
