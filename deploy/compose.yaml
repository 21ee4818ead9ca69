# NOT RUN: no test starts these containers. CI runs the same programs as plain processes.
#
#   export DOMAIN=memory.example.com POSTGRES_PASSWORD=$(openssl rand -hex 16)    # keep both
#   docker compose -f deploy/compose.yaml up --detach
#   docker compose -f deploy/compose.yaml run --rm worker token create shop
name: oldhand

x-ours: &ours
  build: {context: .., dockerfile: deploy/Dockerfile}
  init: true
  restart: unless-stopped

x-node: &node
  <<: *ours
  environment:
    OLDHAND_DATABASE_URL: postgresql://oldhand:${POSTGRES_PASSWORD:?letters and digits}@postgres/oldhand
    OLDHAND_CHROMA_URL: http://chroma:8000
    # Passed on if they are set.
    OLDHAND_MODEL:
    OLDHAND_BASE_URL:
    OLDHAND_API_KEY:
    OLDHAND_DAILY_TOKENS:
  volumes: ["models:/home/oldhand/.cache"]
  depends_on:
    postgres: {condition: service_healthy}
    chroma: {condition: service_started}
  deploy: {replicas: 2}

services:
  proxy:
    image: caddy:2
    restart: unless-stopped
    environment: {DOMAIN: "${DOMAIN:?the name to get a certificate for}"}
    ports: ["80:80", "443:443"]
    volumes: ["./Caddyfile:/etc/caddy/Caddyfile:ro", "certificates:/data"]

  replica:
    <<: *node
    command: [serve, --fleet, --host, 0.0.0.0]

  worker:
    <<: *node
    command: [worker]

  postgres:
    image: postgres:17
    restart: unless-stopped
    command: [postgres, -c, max_connections=300]
    environment:
      POSTGRES_USER: oldhand
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD}
    volumes: ["postgres:/var/lib/postgresql/data"]
    healthcheck:
      test: [CMD, pg_isready, -h, 127.0.0.1, -U, oldhand]
      interval: 3s
      retries: 40

  chroma:
    <<: *ours
    entrypoint: [chroma, run, --path, /data, --host, 0.0.0.0, --port, "8000"]
    environment: {ANONYMIZED_TELEMETRY: "False"}
    volumes: ["chroma:/data"]

volumes: {certificates: {}, chroma: {}, models: {}, postgres: {}}
