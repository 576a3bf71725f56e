"""Learned agents: how they are trained, saved and loaded."""
