from acumark.schemes.model import Point, Scheme

__all__ = ["Point", "Scheme"]
