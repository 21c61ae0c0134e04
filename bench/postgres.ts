import pg from "pg";
import { startPostgres } from "../test/support/postgres-server.js";

/** Gives `use` a throwaway server that syncs each commit. `settings` apply to each database that it makes there. */
export async function withPostgres<T>(
  settings: Record<string, number>,
  use: (newDatabase: () => Promise<string>, port: string) => Promise<T>,
): Promise<T> {
  const server = await startPostgres({ fsync: true });
  const admin = new pg.Client(server.url);
  await admin.connect();
  let count = 0;
  const newDatabase = async (): Promise<string> => {
    const name = `bench_${++count}`;
    await admin.query(`CREATE DATABASE ${name}`);
    for (const [setting, value] of Object.entries(settings)) {
      await admin.query(`ALTER DATABASE ${name} SET ${setting} = ${value}`);
    }
    return server.url.replace(/\w+$/, name);
  };
  try {
    return await use(newDatabase, new URL(server.url).port);
  } finally {
    await admin.end();
    await server.remove();
  }
}
