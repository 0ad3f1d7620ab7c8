#!/usr/bin/env python
"""The `acumark` command, plus Django's own commands, in a checkout."""

from acumark.cli import manage

if __name__ == "__main__":
    manage()
