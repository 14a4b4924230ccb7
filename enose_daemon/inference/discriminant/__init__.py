"""The discriminant engine: a classifier names the analytes, and regressors measure them."""
