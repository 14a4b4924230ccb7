"""From samples to events and patterns. No I/O, no clock, no look ahead."""
