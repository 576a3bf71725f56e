"""Agents side by side: running them, and reporting how they rank."""
