# Put POSTGRES_PASSWORD and GEMA0_SECRET_KEY in deploy/.env, then: docker compose -f deploy/compose.yaml up
name: gema0

x-gema0: &gema0
  build: ..
  restart: unless-stopped
  environment:
    GEMA0_DATABASE_URL: postgresql://gema0:${POSTGRES_PASSWORD:?Set it in deploy/.env}@postgres/gema0
    GEMA0_SECRET_KEY: ${GEMA0_SECRET_KEY:?Set it in deploy/.env}
    GEMA0_PUBLIC_URL: ${GEMA0_PUBLIC_URL:-http://localhost:8420}
    GEMA0_MODE: managed
  # Bubblewrap makes namespaces and mounts /proc, which Docker's defaults forbid.
  security_opt: [seccomp=unconfined, apparmor=unconfined, systempaths=unconfined]
  depends_on:
    postgres: { condition: service_healthy }

services:
  postgres:
    image: postgres:17
    restart: unless-stopped
    environment:
      POSTGRES_USER: gema0
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?Set it in deploy/.env}
    volumes: [database:/var/lib/postgresql/data]
    healthcheck:
      test: [CMD, pg_isready, --host=127.0.0.1, --username=gema0]
      interval: 2s
      retries: 30

  server:
    <<: *gema0
    command: [serve, --host, 0.0.0.0, --no-worker]
    ports: ["127.0.0.1:8420:8420"]
    volumes: [server:/data]
    healthcheck:
      test: [CMD, python, -c, "import urllib.request as u; u.urlopen('http://127.0.0.1:8420/ready')"]

  worker:
    <<: *gema0
    command: [worker]
    stop_grace_period: 45s
    deploy: { replicas: 2 }

volumes:
  database:
  server:
