# One project behind HTTPS, with two gateways and a further worker. See docs/deployment.md.
# This file has not been run under Docker.

x-gated: &gated
  build: { context: .., dockerfile: deploy/Dockerfile }
  init: true
  restart: unless-stopped
  depends_on:
    postgres: { condition: service_healthy }
    redis: { condition: service_started }
    studio: { condition: service_started }
  environment:
    GATED_DATABASE_URL: postgresql://gated:${POSTGRES_PASSWORD:?}@postgres/gated
    GATED_REDIS_URL: redis://:${REDIS_PASSWORD:?}@redis:6379/0
    GATED_STUDIO_URL: http://studio:8080
    GATED_STUDIO_TOKEN: ${STUDIO_TOKEN:?}
    GATED_METRICS_TOKEN: ${METRICS_TOKEN:-}
    GATED_LOG_FORMAT: json
    GATED_PROXIES: "1"

services:
  main:
    <<: *gated
    command: [serve, /project, --host, 0.0.0.0]
    volumes: ["project:/project"]

  gateway:
    <<: *gated
    command: [serve, --host, 0.0.0.0, --no-jobs]

  worker:
    <<: *gated
    command: [worker]

  caddy:
    image: caddy:2
    restart: unless-stopped
    ports: ["80:80", "443:443"]
    environment:
      DOMAIN: ${DOMAIN:?}
      MAIN: main:8000
      GATEWAYS: gateway:8000
    volumes: ["./Caddyfile:/etc/caddy/Caddyfile:ro", "certificates:/data"]

  postgres:
    image: postgres:15
    restart: unless-stopped
    environment:
      POSTGRES_USER: gated
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?}
    healthcheck:
      test: [CMD, pg_isready, -h, 127.0.0.1, -U, gated]
      interval: 2s
      retries: 30
    volumes: ["store:/var/lib/postgresql/data"]

  redis:
    image: redis:7
    restart: unless-stopped
    command: [redis-server, --save, "", --requirepass, "${REDIS_PASSWORD:?}"]

  # Every account in Label Studio can read every answer, so only this machine can reach it.
  studio:
    image: heartexlabs/label-studio:1.23.2
    restart: unless-stopped
    ports: ["127.0.0.1:8080:8080"]
    environment:
      LABEL_STUDIO_USERNAME: manager@example.org
      LABEL_STUDIO_PASSWORD: ${STUDIO_PASSWORD:?}
      LABEL_STUDIO_USER_TOKEN: ${STUDIO_TOKEN:?}
      LABEL_STUDIO_ENABLE_LEGACY_API_TOKEN: "true"
      LABEL_STUDIO_DISABLE_SIGNUP_WITHOUT_LINK: "true"
      LABEL_STUDIO_COLLECT_ANALYTICS: "false"
      LABEL_STUDIO_LATEST_VERSION_CHECK: "false"
      LABEL_STUDIO_SENTRY_DSN: ""
      LABEL_STUDIO_FRONTEND_SENTRY_DSN: ""
    volumes: ["studio:/label-studio/data"]

volumes:
  certificates:
  project:
  store:
  studio:
