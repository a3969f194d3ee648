"""The tutorial's linear smoothers, computed exactly at every point."""
