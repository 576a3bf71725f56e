"""Running agents on test episodes, and the statistics of what they earn."""
