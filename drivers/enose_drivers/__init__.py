"""The driver contract, and one driver for each instrument."""
