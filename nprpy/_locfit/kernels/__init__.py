"""The compiled loops of local fitting."""
