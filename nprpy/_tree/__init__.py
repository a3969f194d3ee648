"""Classification and regression trees, as R's package tree."""
