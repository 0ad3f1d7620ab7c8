"""Acumark's library: schemes, statistics, locators and file formats, usable without the server."""
