"""What differs between installations. Reading this starts no service and opens no connection."""

from typing import Any
from urllib.parse import quote, urlsplit

import environ

from config.runtime.home import Home, cache_folder
from config.runtime.services import BROKER_SOCKET, DATABASE
from config.settings.core import MIDDLEWARE

env = environ.Env()
home = Home.from_environment()

HOME_DIR = home.path
CACHE_DIR = cache_folder()

DEBUG = env.bool("OPSLORE_DEBUG", default=False)
SECRET_KEY = env.str("OPSLORE_SECRET_KEY", default="") or home.key("secret", size=48)
CREDENTIALS_KEY = env.str("OPSLORE_CREDENTIALS_KEY", default="") or home.key("credentials", size=32)

BASE_URL = (env.str("OPSLORE_BASE_URL", default="") or "http://127.0.0.1:8000").rstrip("/")
ALLOWED_HOSTS = [
    "localhost",
    "127.0.0.1",
    "[::1]",
    urlsplit(BASE_URL).hostname or "localhost",
    *env.list("OPSLORE_ALLOWED_HOSTS", default=[]),
]

REQUEST_LIMIT_BYTES = 10 * 2**20
UPLOAD_LIMIT_BYTES = 2 * 2**30
DATA_UPLOAD_MAX_MEMORY_SIZE = REQUEST_LIMIT_BYTES
WEB_THREADS = env.int("OPSLORE_WEB_THREADS", default=12)

database: dict[str, Any] = (
    env.db_url("DATABASE_URL")
    if env.str("DATABASE_URL", default="")
    else {"HOST": str(home.sockets), "PORT": 5432, "USER": DATABASE, "NAME": DATABASE}
)
DATABASES = {
    "default": database
    | {
        "ENGINE": "django.db.backends.postgresql",
        "CONN_HEALTH_CHECKS": True,
        "OPTIONS": {
            "connect_timeout": 5,
            **database.get("OPTIONS", {}),
            "pool": {
                "min_size": 1,
                "max_size": env.int("OPSLORE_DATABASE_CONNECTIONS", default=20),
                "max_idle": 60,
                "timeout": 10,
                # The pool doubles its wait between attempts; giving up early keeps recovery prompt.
                "reconnect_timeout": 3,
            },
        },
    }
}

REDIS_URL = env.str("REDIS_URL", default="") or f"unix://{quote(str(home.sockets / BROKER_SOCKET))}"
CACHES = {
    "default": {
        "BACKEND": "django.core.cache.backends.redis.RedisCache",
        "LOCATION": REDIS_URL,
        "KEY_PREFIX": "opslore",
        "OPTIONS": {"socket_connect_timeout": 2, "socket_timeout": 2},
    }
}

CELERY_BROKER_URL = REDIS_URL.replace("unix://", "redis+socket://", 1)
CELERY_BROKER_CONNECTION_MAX_RETRIES = None
CELERY_BROKER_CONNECTION_RETRY_ON_STARTUP = True
CELERY_TASK_DEFAULT_QUEUE = "default"
CELERY_TASK_IGNORE_RESULT = True
CELERY_TASK_PUBLISH_RETRY_POLICY = {"max_retries": 1, "interval_start": 0}
CELERY_TIMEZONE = "UTC"
CELERY_WORKER_PREFETCH_MULTIPLIER = 1

# Files are served from the installed packages, so there is no collectstatic step.
STATIC_URL = "/static/"
WHITENOISE_USE_FINDERS = True
WHITENOISE_AUTOREFRESH = DEBUG
MIDDLEWARE.insert(1, "whitenoise.middleware.WhiteNoiseMiddleware")
MIDDLEWARE.insert(0, "config.runtime.health.middleware")

LOGGING = {
    "version": 1,
    "disable_existing_loggers": False,
    "formatters": {"text": {"format": "%(asctime)s %(levelname)s %(name)s: %(message)s"}},
    "handlers": {"stderr": {"class": "logging.StreamHandler", "formatter": "text"}},
    "root": {"handlers": ["stderr"], "level": env.str("OPSLORE_LOG_LEVEL", default="warning").upper()},
    "loggers": {"django": {"handlers": [], "level": "ERROR"}},
}
