"""Support vector machines, as R's package e1071."""
