"""Nearest neighbours, discriminant analysis, the perceptron and neural networks."""
