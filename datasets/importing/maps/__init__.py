"""The step of an import that pairs depth and thermal maps with their photos."""
