"""Cleveland, Grosse and Shyu's local regression."""
