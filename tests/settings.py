import atexit
import os
import shutil
import tempfile

os.environ["ACUMARK_HOME"] = tempfile.mkdtemp(prefix="acumark-tests-")
atexit.register(shutil.rmtree, os.environ["ACUMARK_HOME"], ignore_errors=True)
os.environ["AWS_EC2_METADATA_DISABLED"] = "true"
for name in ("DATABASE_URL", "BROKER_URL", "ACUMARK_PUBLIC_URL", "ACUMARK_LANGUAGE", "ACUMARK_DEMO"):
    os.environ.pop(name, None)
for name in (
    "STORAGE_URL",
    "ACUMARK_LOG",
    "ACUMARK_METRICS_TOKEN",
    "ACUMARK_REQUIRE_MFA",
    "ACUMARK_OIDC_ISSUER",
):
    os.environ.pop(name, None)

from config.settings import *  # noqa: E402, F403
from config.settings import DATABASES, HOME  # noqa: E402

# A file, as in use: an in-memory database locks differently between threads.
DATABASES["default"]["TEST"] = {"NAME": HOME / "database/tests.sqlite3"}
PASSWORD_HASHERS = ["django.contrib.auth.hashers.MD5PasswordHasher"]
