"""Locators for any body part: ridge heads on the frozen features of a pretrained network."""
