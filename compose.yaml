# A server, workers and PostgreSQL. Settings go in a file named .env beside this one: see docs/deploying.md.
name: crashbot

x-crashbot: &crashbot
  build: .
  env_file: .env
  environment:
    CRASHBOT_DATABASE_URL: postgresql://crashbot@database/crashbot
    # Apart from the URL, where some characters would need escaping.
    PGPASSWORD: &password ${POSTGRES_PASSWORD:?write POSTGRES_PASSWORD=... in .env}
  volumes:
    # The set-up page stores the App's keys here, and the workers read them.
    - data:/data
  read_only: true
  tmpfs: [/tmp]
  cap_drop: [ALL]
  security_opt: ["no-new-privileges:true"]
  restart: unless-stopped
  stop_grace_period: 45s

services:
  server:
    <<: *crashbot
    # On loopback, for a reverse proxy that adds TLS.
    ports: ["127.0.0.1:8000:8000"]
    depends_on:
      database: {condition: service_healthy}

  worker:
    <<: *crashbot
    command: [worker]
    # The image's check asks a web process.
    healthcheck: {disable: true}
    depends_on:
      server: {condition: service_started}

  database:
    image: postgres:17
    environment:
      POSTGRES_USER: crashbot
      POSTGRES_PASSWORD: *password
    volumes:
      - database:/var/lib/postgresql/data
    healthcheck:
      # Over TCP, which is closed until the first start has made the database.
      test: [CMD, pg_isready, --host=127.0.0.1, --username=crashbot]
      interval: 3s
      start_period: 60s
    restart: unless-stopped

volumes:
  data:
  database:
