"""What recordings with an exposure log teach: examples, and the settings of the stream."""
