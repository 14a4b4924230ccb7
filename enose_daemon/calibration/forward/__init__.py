"""Learning the forward engine from exposures."""
