"""One emulator for each instrument, written from its protocol and not from its driver."""
