"""Test a port against R: record a script's values once, then compare without R."""

from nprpy.testing.comparison import assert_matches
from nprpy.testing.recording import Recording, load, record

__all__ = ["Recording", "assert_matches", "load", "record"]
