import { once } from "node:events";
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import { type PostgresServer, startPostgres } from "./postgres-server.js";

/** One PostgreSQL serves the whole test run. It starts when a test first asks for it here, so other runs pay nothing. */
export default async function setUp() {
  let postgres: Promise<PostgresServer> | undefined;
  const desk = createServer((_request, response) => {
    postgres ??= startPostgres();
    postgres.then(
      ({ url }) => response.end(url),
      (error) => response.writeHead(500).end(String(error)),
    );
  }).listen(0, "127.0.0.1");
  await once(desk, "listening");
  process.env.HANDRAISE_TEST_POSTGRES_DESK = `http://127.0.0.1:${(desk.address() as AddressInfo).port}`;
  return async () => {
    desk.closeAllConnections();
    desk.close();
    await postgres?.then(
      (server) => server.remove(),
      () => {},
    );
  };
}
