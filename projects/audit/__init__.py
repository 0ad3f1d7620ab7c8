"""The audit log. Named functions record their changes; `boundary` records whatever they did not."""

from projects.audit.writing import record, record_once

__all__ = ["record", "record_once"]
