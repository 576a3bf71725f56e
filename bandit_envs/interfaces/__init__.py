"""The faces that users step: each is written once, for all problems."""
