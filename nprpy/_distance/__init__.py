"""Distances and classical multidimensional scaling."""
