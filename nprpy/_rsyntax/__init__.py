"""R's grammar: from text to tokens to a tree. It knows nothing of models, and evaluates nothing."""
