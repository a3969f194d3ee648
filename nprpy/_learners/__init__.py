"""Methods that build on other fits: tuning, error rates, ensembles and plug-in classifiers."""
