"""Pairs of photos with stickers on the points and without. Experts annotate one, and the other is released."""
