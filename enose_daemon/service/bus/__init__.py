"""The daemon's ZeroMQ endpoints, and who may use them."""
