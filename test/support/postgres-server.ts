import { execFile, execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { appendFileSync, chownSync, existsSync, mkdtempSync, readdirSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { delimiter, join } from "node:path";
import { promisify } from "node:util";
import { freePort } from "./ports.js";

const DEBIAN = "/usr/lib/postgresql";
const PASSWORD = "throwaway-password";

/** The folder that holds PostgreSQL's server programs, if they are installed. */
export function findPostgres() {
  const versions = existsSync(DEBIAN) ? readdirSync(DEBIAN).sort((a, b) => Number(b) - Number(a)) : [];
  const folders = [...(process.env.PATH ?? "").split(delimiter), ...versions.map((name) => join(DEBIAN, name, "bin"))];
  return folders.find((folder) =>
    ["initdb", "pg_ctl", "pg_basebackup"].every((name) => existsSync(join(folder, name))),
  );
}

/** PostgreSQL refuses to run as root. */
export function serverUser() {
  if (process.getuid?.() !== 0) return undefined;
  const id = (flag: string) => Number(execFileSync("id", [flag, "nobody"], { encoding: "utf8" }));
  return { uid: id("-u"), gid: id("-g") };
}

/**
 * A throwaway server on loopback. It is stopped and removed when this process ends, however that happens.
 * `standbyOf` is the address of a server to copy and follow. `withTls` gives it a self-signed certificate for localhost.
 */
export async function startPostgres({ fsync = false, port = 0, standbyOf = "", withTls = false } = {}) {
  const bin = findPostgres();
  if (!bin) throw new Error("PostgreSQL is not installed. Run .ci/install/postgres.sh.");
  const user = serverUser();
  const folder = mkdtempSync(join(tmpdir(), "handraise-postgres-"));
  const data = join(folder, "data");
  writeFileSync(join(folder, "password"), PASSWORD, { mode: 0o644 });
  if (user) chownSync(folder, user.uid, user.gid);
  const options = { ...user, cwd: folder };
  const run = (program: string, ...args: string[]) => promisify(execFile)(join(bin, program), args, options);
  const cleanUp = 'read _; "$0" -D "$1/data" -m immediate stop; rm -rf "$1"';
  const watchdog = spawn("sh", ["-c", cleanUp, join(bin, "pg_ctl"), folder], {
    ...options,
    detached: true,
    stdio: ["pipe", "ignore", "ignore"],
  });

  const init = ["-U", "handraise", "-A", "password", "--pwfile=password", "-E", "UTF8", "--no-locale"];
  if (standbyOf) await run("pg_basebackup", "-D", data, "-d", standbyOf, "-R", "-c", "fast", "-N");
  else await run("initdb", "-D", data, ...init, "-N");
  if (withTls) {
    const request = "req -x509 -newkey rsa:2048 -nodes -subj /CN=localhost -keyout server.key -out server.crt";
    await promisify(execFile)("openssl", request.split(" "), { ...user, cwd: data });
  }
  port ||= await freePort();
  const settings = `listen_addresses = '127.0.0.1'\nport = ${port}\nunix_socket_directories = ''\nmax_connections = 300\n`;
  appendFileSync(join(data, "postgresql.conf"), `${settings}fsync = ${fsync}\nssl = ${withTls}\n`);
  const start = () => run("pg_ctl", "-D", data, "-l", join(folder, "log"), "-w", "start");
  await start();
  return {
    url: `postgres://handraise:${PASSWORD}@127.0.0.1:${port}/postgres`,
    port,
    certificate: join(data, "server.crt"),
    start,
    promote: () => run("pg_ctl", "-D", data, "-w", "promote"),
    /** "immediate" is a crash: the next start recovers from the write-ahead log. */
    stop: (mode: "fast" | "immediate") => run("pg_ctl", "-D", data, "-m", mode, "-w", "stop"),
    async remove() {
      watchdog.stdin.end();
      await once(watchdog, "exit");
    },
  };
}
