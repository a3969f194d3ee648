"""Additive models by backfitting."""
