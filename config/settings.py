"""Settings. What an operator may change comes from the environment; docs/operating.md lists it."""

import os
from hashlib import sha256
from pathlib import Path
from urllib.parse import urlsplit

import environ

from acumark.cli import home
from config import home as home_folder
from config import storage
from projects.serving import logs

env = environ.Env()
BASE_DIR = Path(__file__).resolve().parent.parent
HOME = home()
home_folder.create(HOME)

DEBUG = False
DEMO = env.bool("ACUMARK_DEMO", False)
SECRET_KEY = env.str("ACUMARK_SECRET_KEY", "") or home_folder.secret_key(HOME)

PUBLIC_URL = env.str("ACUMARK_PUBLIC_URL", "").rstrip("/")
ALLOWED_HOSTS = ["localhost", "127.0.0.1", "[::1]", *env.list("ACUMARK_HOSTS", default=[])]
if PUBLIC_URL:
    ALLOWED_HOSTS.append(urlsplit(PUBLIC_URL).hostname or "")
    CSRF_TRUSTED_ORIGINS = [PUBLIC_URL]
PROXIES = env.list("ACUMARK_PROXIES", default=["127.0.0.1", "::1"] if PUBLIC_URL else [])
SESSION_COOKIE_SECURE = CSRF_COOKIE_SECURE = env.bool("ACUMARK_TLS", PUBLIC_URL.startswith("https:"))
# Browsers share cookies between the ports of one host, so each needs a name that others do not use.
SESSION_COOKIE_NAME = "acumark_demo" if DEMO else "acumark_session"
CSRF_COOKIE_NAME = "acumark_csrf"
CSRF_FAILURE_VIEW = "projects.views.site.stale_form"
if PUBLIC_URL.startswith("https:"):
    SECURE_SSL_REDIRECT, SECURE_SSL_HOST = True, urlsplit(PUBLIC_URL).netloc
    SECURE_REDIRECT_EXEMPT = ["^(healthz|readyz|metrics)$"]
    # From any sender, or an unlisted proxy would redirect for ever. A false one only spares its sender that.
    SECURE_PROXY_SSL_HEADER = ("HTTP_X_FORWARDED_PROTO", "https")
    SECURE_HSTS_SECONDS = env.int("ACUMARK_HSTS_SECONDS", 365 * 24 * 3600)
    SECURE_HSTS_INCLUDE_SUBDOMAINS = True
# HSTS preloading enters a whole public domain in the browsers' own list, which is for its owner to decide.
SILENCED_SYSTEM_CHECKS = ["security.W021"]

INSTALLED_APPS = [
    "projects",
    "annotate",
    "datasets",
    "prescriptions",
    "django.contrib.auth",
    "django.contrib.contenttypes",
    "django.contrib.humanize",
    "django.contrib.messages",
    "django.contrib.sessions",
    "django.contrib.staticfiles",
    "django.forms",
    "allauth",
    "allauth.account",
    # Their tables exist with or without the extra, so that every home and backup has one schema.
    "allauth.mfa",
    "allauth.socialaccount",
    "django_vite",
    "rest_framework",
    "drf_spectacular",
    "drf_spectacular_sidecar",
]
MIDDLEWARE = [
    "projects.serving.watching.middleware",
    "projects.security.headers.middleware",
    "django.middleware.security.SecurityMiddleware",
    "whitenoise.middleware.WhiteNoiseMiddleware",
    "django.contrib.sessions.middleware.SessionMiddleware",
    "django.middleware.locale.LocaleMiddleware",
    "django.middleware.common.CommonMiddleware",
    "django.middleware.csrf.CsrfViewMiddleware",
    "django.contrib.auth.middleware.AuthenticationMiddleware",
    "projects.audit.boundary.middleware",
    "django.contrib.auth.middleware.LoginRequiredMiddleware",
    "projects.security.requests.Screen",
    "django.contrib.messages.middleware.MessageMiddleware",
    "django.middleware.clickjacking.XFrameOptionsMiddleware",
    "allauth.account.middleware.AccountMiddleware",
]
ROOT_URLCONF = "config.urls"
FORM_RENDERER = "projects.forms.Renderer"
TEMPLATES = [
    {
        "BACKEND": "django.template.backends.django.DjangoTemplates",
        "DIRS": [BASE_DIR / "templates"],
        "APP_DIRS": True,
        "OPTIONS": {
            "context_processors": [
                "django.template.context_processors.request",
                "django.contrib.auth.context_processors.auth",
                "django.contrib.messages.context_processors.messages",
            ]
        },
    }
]

if env.str("DATABASE_URL", ""):
    DATABASES = {"default": env.db("DATABASE_URL")}
else:
    DATABASES = {
        "default": {"ENGINE": "django.db.backends.sqlite3", "NAME": HOME / "database/acumark.sqlite3"}
    }
if DATABASES["default"]["ENGINE"].endswith("sqlite3"):
    # FULL: a submit that was acknowledged survives a power cut too.
    DATABASES["default"]["OPTIONS"] = {
        "transaction_mode": "IMMEDIATE",
        "timeout": 30,
        "init_command": "PRAGMA journal_mode=WAL; PRAGMA synchronous=FULL; PRAGMA cache_size=-32000; "
        "PRAGMA secure_delete=ON",  # what a withdrawal deletes is zeroed
    }
else:
    # A request gets its 503 in seconds, also when the database's machine has vanished.
    _patience = {"connect_timeout": 5, "keepalives_idle": 10, "keepalives_interval": 5, "keepalives_count": 3}
    DATABASES["default"]["OPTIONS"] = _patience | DATABASES["default"].get("OPTIONS", {})
DATABASES["default"] |= {"CONN_MAX_AGE": 600, "CONN_HEALTH_CHECKS": True}
DEFAULT_AUTO_FIELD = "django.db.models.BigAutoField"
# In the database, so that limits on second-factor codes hold across processes and machines.
CACHES = {"default": {"BACKEND": "django.core.cache.backends.db.DatabaseCache", "LOCATION": "cache"}}

STORAGES = {
    "default": storage.backend(env.str("STORAGE_URL", ""), HOME),
    "staticfiles": {"BACKEND": "django.contrib.staticfiles.storage.StaticFilesStorage"},
}
FILE_UPLOAD_TEMP_DIR = HOME / "tmp"
DATA_UPLOAD_MAX_NUMBER_FILES = 200
DATA_UPLOAD_MAX_MEMORY_SIZE = 32 * 2**20

STATIC_URL = "/static/"
STATICFILES_DIRS = [BASE_DIR / "frontend/dist"]
WHITENOISE_USE_FINDERS = True
WHITENOISE_IMMUTABLE_FILE_TEST = r"^/static/assets/"
DJANGO_VITE = {"default": {"manifest_path": BASE_DIR / "frontend/dist/manifest.json"}}

CELERY_BROKER_URL = env.str("BROKER_URL", "")
# A request does not wait for a broker that is down: workers find the job's row later.
CELERY_BROKER_TRANSPORT_OPTIONS: dict[str, object] = {
    "max_retries": 0,
    "socket_timeout": 5,
    "socket_connect_timeout": 2,
}
if not CELERY_BROKER_URL:
    CELERY_BROKER_URL = "filesystem://localhost"
    CELERY_BROKER_TRANSPORT = "config.broker:Transport"
    CELERY_BROKER_TRANSPORT_OPTIONS = {
        "data_folder_in": str(HOME / "broker"),
        "data_folder_out": str(HOME / "broker"),
        "control_folder": str(HOME / "broker"),
        "polling_interval": 0.1,
    }
CELERY_TASK_IGNORE_RESULT = True
CELERY_WORKER_ENABLE_REMOTE_CONTROL = False
CELERY_WORKER_HIJACK_ROOT_LOGGER = False
CELERY_BROKER_CONNECTION_MAX_RETRIES = None
CELERY_APP = "config.celery.app"

AUTH_USER_MODEL = "projects.User"
AUTHENTICATION_BACKENDS = ["allauth.account.auth_backends.AuthenticationBackend"]
AUTH_PASSWORD_VALIDATORS = [
    {"NAME": f"django.contrib.auth.password_validation.{name}Validator"}
    for name in ("UserAttributeSimilarity", "MinimumLength", "CommonPassword", "NumericPassword")
]
LOGIN_URL = ACCOUNT_LOGOUT_REDIRECT_URL = "account_login"
LOGIN_REDIRECT_URL = "home"
ACCOUNT_ADAPTER = "projects.accounts.Adapter"
ACCOUNT_SIGNUP_FIELDS = ["username*", "password1*", "password2*"]
ACCOUNT_EMAIL_VERIFICATION = "none"
ACCOUNT_SESSION_REMEMBER = True
EMAIL_BACKEND = "django.core.mail.backends.dummy.EmailBackend"
# Passwords are limited in projects/security/limits.py, which leaves `login_failed` to count wrong codes.
ACCOUNT_RATE_LIMITS = {"login": None, "login_failed": "5/5m/key,30/d/key"}

MFA_ADAPTER = "projects.security.adapters.SecondFactorAdapter"
MFA_SUPPORTED_TYPES = ["totp", "recovery_codes"]
MFA_TOTP_ISSUER = "Acumark"
MFA_TOTP_TOLERANCE = 1
# Any other word turns it on, so that a slip errs on the safe side.
REQUIRE_MFA = not DEMO and env.str("ACUMARK_REQUIRE_MFA", "").lower() not in ("", "0", "false", "no", "off")
if REQUIRE_MFA:
    MIDDLEWARE.append("projects.security.second_factor.Required")

OIDC_ISSUER = "" if DEMO else env.str("ACUMARK_OIDC_ISSUER", "").rstrip("/")
OIDC_NAME = env.str("ACUMARK_OIDC_NAME", "") or urlsplit(OIDC_ISSUER).hostname or ""
# Identities are stored under it, so that another issuer's `sub` is another person.
OIDC_ID = sha256(OIDC_ISSUER.encode()).hexdigest()[:16]
SOCIALACCOUNT_ADAPTER = "projects.security.adapters.SingleSignOnAdapter"
if OIDC_ISSUER:
    INSTALLED_APPS.append("allauth.socialaccount.providers.openid_connect")
    _client = {
        "provider_id": OIDC_ID,
        "name": OIDC_NAME,
        "client_id": env.str("ACUMARK_OIDC_CLIENT_ID", ""),
        "secret": os.environ.get("ACUMARK_OIDC_CLIENT_SECRET", ""),  # `env` would expand a leading $
        "settings": {"server_url": OIDC_ISSUER, "scope": ["openid", "profile"], "oauth_pkce_enabled": True},
    }
    SOCIALACCOUNT_PROVIDERS = {"openid_connect": {"APPS": [_client]}}

LANGUAGE_CODE = env.str("ACUMARK_LANGUAGE", "en")
LANGUAGES = [("en", "English"), ("zh-hans", "简体中文")]
LANGUAGE_COOKIE_AGE = 365 * 24 * 3600
LOCALE_PATHS = [BASE_DIR / "locale"]
TIME_ZONE = "UTC"

REST_FRAMEWORK = {
    # Tokens first: their challenge makes an expired log-in a 401, which the editor tells from a 403.
    "DEFAULT_AUTHENTICATION_CLASSES": [
        "projects.api.auth.TokenAuthentication",
        "rest_framework.authentication.SessionAuthentication",
    ],
    "DEFAULT_PERMISSION_CLASSES": ["rest_framework.permissions.IsAuthenticated"],
    "DEFAULT_PARSER_CLASSES": [
        "projects.api.checking.JSONParser",
        "rest_framework.parsers.FormParser",
        "rest_framework.parsers.MultiPartParser",
    ],
    "DEFAULT_RENDERER_CLASSES": ["rest_framework.renderers.JSONRenderer"],
    "DEFAULT_CONTENT_NEGOTIATION_CLASS": "projects.api.auth.AnyAccept",
    "DEFAULT_PAGINATION_CLASS": "projects.api.paging.Pages",
    "DEFAULT_SCHEMA_CLASS": "projects.api.openapi.AutoSchema",
    "EXCEPTION_HANDLER": "projects.api.errors.handle",
    "URL_FORMAT_OVERRIDE": None,
}
SPECTACULAR_SETTINGS = {
    "TITLE": "Acumark API",
    "DESCRIPTION": "Send `Authorization: Bearer TOKEN`. Long work answers 202 with a job to poll.",
    "VERSION": "1",
    "OAS_VERSION": "3.1.0",  # 3.0 cannot say that a nested object may be null
    "COMPONENT_SPLIT_REQUEST": True,
    "ENUM_NAME_OVERRIDES": {
        "ProjectKindEnum": "projects.models.Project.Kind",
        "LocatorEnum": "acumark.locators.NAMES",
    },
    "SERVE_INCLUDE_SCHEMA": False,
    "SCHEMA_PATH_PREFIX": r"/api/(projects/\{slug\}/(?=.))?",
    "SWAGGER_UI_DIST": "SIDECAR",
    "SWAGGER_UI_FAVICON_HREF": "/static/logo.svg",
    # The default would send this server's address to an online validator.
    "SWAGGER_UI_SETTINGS": {"validatorUrl": None, "deepLinking": False},
}

LOGGING = logs.configuration(env.str("ACUMARK_LOG", ""))
METRICS_TOKEN = os.environ.get("ACUMARK_METRICS_TOKEN", "")
