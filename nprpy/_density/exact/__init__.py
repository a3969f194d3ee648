"""The tutorial's density estimates, computed exactly, and their cross-validation."""
