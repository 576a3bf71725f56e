"""What every problem shares: state, randomness, actions, observations and checks."""
