"""From results to alarms. No I/O and no clock."""
