"""File formats. Each module reads or writes the neutral model in `model`, and has a line in `registry`."""
