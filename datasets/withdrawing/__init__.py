"""Withdrawing a subject: `reach` says what goes, `hiding` takes it from view at once, and `run` erases the rest."""
