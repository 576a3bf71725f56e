"""The classic policies."""
