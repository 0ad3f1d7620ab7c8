from django.core.wsgi import get_wsgi_application
from django.urls import get_resolver

application = get_wsgi_application()
# Load every view now, so that the first visitor does not wait for it.
get_resolver().check()
