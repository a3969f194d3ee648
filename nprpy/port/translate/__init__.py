"""From R's syntax tree to Python text. Nothing here runs a script."""
