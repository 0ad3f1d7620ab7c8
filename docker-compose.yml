# Put POSTGRES_PASSWORD in .env beside this file, then: docker compose up --build
# docs/operating.md explains the other variables.
name: acumark

x-acumark: &acumark
  build: .
  init: true
  restart: unless-stopped
  environment:
    DATABASE_URL: postgres://acumark@database:5432/acumark
    # Apart from the URL, so that it may hold any character.
    PGPASSWORD: &password ${POSTGRES_PASSWORD:?put a long random password in .env}
    BROKER_URL: redis://broker:6379/0
    ACUMARK_PUBLIC_URL: ${ACUMARK_PUBLIC_URL:-http://localhost:8000}
    ACUMARK_PROXIES: ${ACUMARK_PROXIES:-}
    ACUMARK_LANGUAGE: ${ACUMARK_LANGUAGE:-en}
    ACUMARK_LOG: ${ACUMARK_LOG:-plain}
    ACUMARK_METRICS_TOKEN: ${ACUMARK_METRICS_TOKEN:-}
    STORAGE_URL: ${STORAGE_URL:-}
    ACUMARK_SECRET_KEY: ${ACUMARK_SECRET_KEY:-}
    AWS_ACCESS_KEY_ID: ${AWS_ACCESS_KEY_ID:-}
    AWS_SECRET_ACCESS_KEY: ${AWS_SECRET_ACCESS_KEY:-}
    ACUMARK_REQUIRE_MFA: ${ACUMARK_REQUIRE_MFA:-}
    ACUMARK_OIDC_ISSUER: ${ACUMARK_OIDC_ISSUER:-}
    ACUMARK_OIDC_CLIENT_ID: ${ACUMARK_OIDC_CLIENT_ID:-}
    ACUMARK_OIDC_CLIENT_SECRET: ${ACUMARK_OIDC_CLIENT_SECRET:-}
    ACUMARK_OIDC_NAME: ${ACUMARK_OIDC_NAME:-}
  volumes:
    - home:/data
    # The pretrained models, so that they are downloaded once.
    - cache:/cache
  depends_on:
    database:
      condition: service_healthy
    broker:
      condition: service_healthy

x-check: &check
  interval: 10s
  timeout: 5s
  retries: 3
  start_period: 60s

services:
  web:
    <<: *acumark
    command: [acumark, serve, --no-worker, --host, 0.0.0.0, --port, "8000"]
    ports:
      - ${ACUMARK_PUBLISH:-127.0.0.1:8000}:8000
    healthcheck:
      <<: *check
      test:
        - CMD
        - python
        - -c
        - from urllib.request import *; build_opener(ProxyHandler({})).open("http://127.0.0.1:8000/healthz")

  worker:
    <<: *acumark
    command: [acumark, worker, --pulse, /tmp/pulse]
    healthcheck:
      <<: *check
      test: [CMD, python, -c, "import os, time; assert time.time() - os.path.getmtime('/tmp/pulse') < 60"]

  database:
    image: postgres:17
    restart: unless-stopped
    environment:
      POSTGRES_USER: acumark
      POSTGRES_DB: acumark
      POSTGRES_PASSWORD: *password
    volumes:
      - database:/var/lib/postgresql/data
    healthcheck:
      <<: *check
      # Over TCP: while it creates the database, the image runs a server on its socket alone.
      test: [CMD, pg_isready, --host, 127.0.0.1, --username, acumark]

  broker:
    image: redis:7
    restart: unless-stopped
    # Nothing to keep: the jobs are rows in the database.
    command: [redis-server, --save, ""]
    healthcheck:
      <<: *check
      test: [CMD, redis-cli, ping]

volumes:
  home:
  cache:
  database:
