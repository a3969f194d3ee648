"""Neural networks with one hidden layer, as R's package nnet."""
