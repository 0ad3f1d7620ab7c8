"""File formats: each module reads or writes the neutral model in `model`."""
