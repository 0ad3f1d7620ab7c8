import gc
import logging

from django.conf import settings
from django.core.wsgi import get_wsgi_application
from django.urls import get_resolver
from granian.utils.proxies import wrap_wsgi_with_proxy_headers


def _name_our_variable(record: logging.LogRecord) -> bool:
    record.msg, record.args = record.getMessage().replace("ALLOWED_HOSTS", "ACUMARK_HOSTS"), ()
    record.exc_info = None
    return True


gc.disable()  # loading makes many objects and no garbage
# Behind a proxy, log-in limits need each visitor's own address, and links need the visitor's scheme.
application = wrap_wsgi_with_proxy_headers(get_wsgi_application(), settings.PROXIES)
logging.getLogger("django.security.DisallowedHost").addFilter(_name_our_variable)
# Load every view now, so that the first visitor does not wait for it.
get_resolver().check()
gc.freeze()
gc.enable()
