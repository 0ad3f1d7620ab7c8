"""Backing up, restoring and verifying a whole instance."""
