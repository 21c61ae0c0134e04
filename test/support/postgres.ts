import { randomBytes } from "node:crypto";
import pg from "pg";
import { afterAll, beforeAll, describe } from "vitest";
import { skipWithout } from "./outside.js";
import { findPostgres } from "./postgres-server.js";

const given = process.env.HANDRAISE_TEST_POSTGRES;

async function serverUrl() {
  if (given) return given;
  const response = await fetch(process.env.HANDRAISE_TEST_POSTGRES_DESK as string);
  if (!response.ok) throw new Error(await response.text());
  return response.text();
}

/** Runs SQL on a connection of its own, in the store's schema. */
export async function sqlOn(location: string, sql: string) {
  const client = new pg.Client(location);
  await client.connect();
  try {
    await client.query(`SET search_path = "${new URL(location).searchParams.get("schema") ?? "handraise"}"`);
    return (await client.query(sql)).rows;
  } finally {
    await client.end();
  }
}

/** Tests on the shared server. `newStore()` gives the address of a schema that nothing has used. */
export function describePostgres(name: string, define: (tools: { newStore(): string }) => void) {
  if (skipWithout(given || findPostgres())) {
    describe.skip(`${name} (run .ci/install/postgres.sh, or set HANDRAISE_TEST_POSTGRES)`, () =>
      define({ newStore: () => "" }));
    return;
  }
  describe(name, () => {
    const schemas: string[] = [];
    let server: string;
    beforeAll(async () => {
      server = await serverUrl();
    });
    afterAll(async () => {
      for (const schema of schemas) await sqlOn(server, `DROP SCHEMA IF EXISTS ${schema}, ${schema}_jobs CASCADE`);
    });
    define({
      newStore() {
        const schema = `test_${randomBytes(8).toString("hex")}`;
        const url = new URL(server);
        url.searchParams.set("schema", schema);
        schemas.push(schema);
        return url.href;
      },
    });
  });
}
