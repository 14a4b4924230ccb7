"""From a pattern and a model to a result."""
