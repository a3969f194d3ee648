"""Plug-in classifiers, the perceptron, neural networks, ensembles and estimates of error rates."""
