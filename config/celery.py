import os
import sys

from celery import Celery

# Another program's variables would win over our settings.
for name in [name for name in os.environ if name.startswith("CELERY_")]:
    del os.environ[name]

_path = sys.path.copy()
app = Celery("acumark")
sys.path[:] = _path  # Celery puts the working folder first, where any file could stand in for a library
app.config_from_object("django.conf:settings", namespace="CELERY")
