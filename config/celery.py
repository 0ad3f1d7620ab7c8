from celery import Celery

app = Celery("acumark", include=["projects.jobs.worker"])
app.config_from_object("django.conf:settings", namespace="CELERY")
