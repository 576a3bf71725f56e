"""Two-state radio channels, of which a few can be sensed in each slot."""
