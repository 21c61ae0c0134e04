# Start it with: POSTGRES_PASSWORD=... docker compose up --build
services:
  handraise:
    build: .
    # It passes signals on, and reaps the processes that steps leave behind.
    init: true
    restart: unless-stopped
    # On SIGTERM the server gives requests 10 seconds to finish, and then steps 30.
    stop_grace_period: 45s
    # Keys for models and channels go in .env, which stays out of the image.
    env_file:
      - path: .env
        required: false
    environment:
      HANDRAISE_STORE: postgres://handraise@postgres/handraise
      PGPASSWORD: ${POSTGRES_PASSWORD:?Choose a password for the database}
    # The server speaks plain HTTP, so only a proxy with TLS on this machine should reach it.
    ports:
      - 127.0.0.1:8000:8000
    volumes:
      - files:/app/.handraise
    depends_on:
      postgres:
        condition: service_healthy

  postgres:
    image: postgres:15
    restart: unless-stopped
    environment:
      POSTGRES_USER: handraise
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?Choose a password for the database}
    volumes:
      - database:/var/lib/postgresql/data
    healthcheck:
      # Over TCP, because the server that sets up a new database listens only on a socket.
      test: [CMD, pg_isready, --host, 127.0.0.1, --username, handraise]
      interval: 2s
      retries: 30

volumes:
  database:
  files:
