"""R's operators and everyday functions, which follow R on any operands."""
