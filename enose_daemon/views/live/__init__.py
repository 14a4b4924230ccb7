"""The live page: a client of the bus that serves what it hears to a browser."""
