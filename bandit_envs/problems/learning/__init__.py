"""Arms with unknown means, to be learned while they are played."""
