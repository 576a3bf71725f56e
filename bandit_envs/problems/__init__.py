"""The problems: parameters, dynamics, observation and reference, one family to a folder."""
