"""Locators that are trained by gradient descent. They need PyTorch, so reach them through `acumark.locators`."""
