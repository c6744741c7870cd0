# Opslore as separate processes. Set POSTGRES_PASSWORD (letters and digits) and OPSLORE_ADMIN_PASSWORD in .env.
x-opslore: &opslore
  build: .
  init: true
  restart: unless-stopped
  env_file: .env
  environment:
    DATABASE_URL: postgres://opslore:${POSTGRES_PASSWORD:?}@postgres/opslore
    REDIS_URL: redis://valkey
    OPSLORE_BASE_URL: ${OPSLORE_BASE_URL:-http://127.0.0.1:8000}
  volumes:
    - home:/var/lib/opslore
    - cache:/var/cache/opslore
  depends_on:
    postgres: {condition: service_healthy}
    valkey: {condition: service_healthy}

services:
  web:
    <<: *opslore
    command: [web, --host, 0.0.0.0]
    ports: ["127.0.0.1:8000:8000"]
    healthcheck:
      test: [CMD, python, -c, "import urllib.request as r; r.urlopen('http://127.0.0.1:8000/healthz')"]
      start_period: 2m
  worker:
    <<: *opslore
    command: [worker, --queues, "default,indexing,chat"]
  investigator:
    <<: *opslore
    command: [worker, --queues, investigations]
  beat:
    <<: *opslore
    command: [beat]
  postgres:
    image: pgvector/pgvector:pg18
    restart: unless-stopped
    environment:
      POSTGRES_USER: opslore
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?}
    volumes:
      - postgres:/var/lib/postgresql
    healthcheck:
      test: [CMD, pg_isready, -h, 127.0.0.1, -U, opslore]
      interval: 2s
      retries: 30
  valkey:
    image: valkey/valkey:9
    restart: unless-stopped
    command: [valkey-server, --save, ""]
    healthcheck:
      test: [CMD, valkey-cli, ping]
      interval: 2s
      retries: 30

volumes:
  cache:
  home:
  postgres:
