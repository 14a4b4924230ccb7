"""A seeded campaign of faults, and an audit of what was told."""
