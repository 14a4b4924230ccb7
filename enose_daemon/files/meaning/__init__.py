"""What a table's columns mean: channels, times, stages and amounts."""
