# PostgreSQL, two server processes, and Caddy for TLS. docs/team-server.md says what goes in .env.
name: eunoe

services:
  database:
    image: postgres:17
    restart: unless-stopped
    environment:
      POSTGRES_USER: eunoe
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?Put a password in .env}
    volumes:
      - database:/var/lib/postgresql/data
    healthcheck:
      # Over TCP, since the first start listens on its socket while it is still setting up.
      test: [CMD, pg_isready, --host, 127.0.0.1, --username, eunoe]
      interval: 3s
      retries: 20

  server:
    build:
      context: ../..
      dockerfile: deploy/server/Dockerfile
    restart: unless-stopped
    init: true
    read_only: true
    cap_drop: [ALL]
    security_opt: ["no-new-privileges:true"]
    stop_grace_period: 15s
    environment:
      EUNOE_DATABASE_URL: postgresql://eunoe@database/eunoe
      PGPASSWORD: ${POSTGRES_PASSWORD}
    depends_on:
      database:
        condition: service_healthy
    deploy:
      replicas: 2

  proxy:
    image: caddy:2
    restart: unless-stopped
    ports: ["80:80", "443:443"]
    environment:
      EUNOE_DOMAIN: ${EUNOE_DOMAIN:?Put the name of this machine in .env}
    volumes:
      - ./Caddyfile:/etc/caddy/Caddyfile:ro
      - certificates:/data
    depends_on: [server]

volumes:
  database:
  certificates:
