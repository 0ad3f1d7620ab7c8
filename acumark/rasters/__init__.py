"""Measured values that lie over an image: depth, temperature, or a medical image's own numbers."""

from acumark.rasters.raster import MAX_PIXELS, Raster, pack, read_values, write_values

__all__ = ["MAX_PIXELS", "Raster", "pack", "read_values", "write_values"]
