"""All fitting: from examples and recordings to a model."""
