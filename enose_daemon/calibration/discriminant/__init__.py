"""Fitting the discriminant engine with scikit-learn, and exporting it as plain arrays."""
