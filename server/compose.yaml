# Three obop processes on PostgreSQL, behind a proxy that ends TLS. See docs/deploying.md.
name: obop

services:
  proxy:
    image: caddy:2
    restart: unless-stopped
    ports: ["80:80", "443:443"]
    configs: [{ source: caddy, target: /etc/caddy/Caddyfile }]
    volumes: ["certificates:/data"]
    depends_on: [obop]

  obop:
    build: { context: .., dockerfile: server/Dockerfile }
    restart: unless-stopped
    deploy: { replicas: 3 }
    read_only: true
    mem_limit: 256m
    # The server gives running requests 20 s.
    stop_grace_period: 25s
    environment:
      OBOP_PUBLIC_URL: https://${OBOP_HOST:?set it to the host name that clients dial}
      OBOP_SECRET_KEY: ${OBOP_SECRET_KEY:?set it to 64 hex digits}
      OBOP_DATABASE_URL: postgres://postgres:${POSTGRES_PASSWORD:?set it to letters and digits}@postgres/postgres
      # Docker's address pools. Only the proxy has a published port.
      OBOP_TRUSTED_PROXIES: 172.16.0.0/12,192.168.0.0/16
      OBOP_METRICS_ADDR: :9090
    depends_on:
      postgres: { condition: service_healthy }

  postgres:
    image: postgres:17
    restart: unless-stopped
    environment:
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD}
    volumes: ["database:/var/lib/postgresql/data"]
    healthcheck:
      test: [CMD, pg_isready, -h, 127.0.0.1, -U, postgres]
      interval: 2s
      retries: 30

configs:
  caddy:
    content: |
      ${OBOP_HOST} {
        reverse_proxy {
          dynamic a obop 8080 {
            refresh 5s
          }
          lb_policy round_robin
          lb_try_duration 10s
        }
      }

volumes:
  certificates:
  database:
