"""The data that crosses the boundaries between layers."""
