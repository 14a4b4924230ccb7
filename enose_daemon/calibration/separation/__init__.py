"""Finding the fingerprints of gases in unlabelled responses."""
