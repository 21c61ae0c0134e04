import { randomBytes } from "node:crypto";
import { readFileSync, readlinkSync } from "node:fs";
import { hostname } from "node:os";
import { sha256 } from "../base/hash.js";

/** How long past its lease a process that is known to be running keeps a run. Its step may just be blocking. */
const BUSY_PROCESS_GRACE_MS = 600_000;

/** Names one hub as `machine.pid.start.nonce`, and judges whether the hub that holds a run is still alive. */
export class LeaseHolder {
  private readonly machine = machineId();
  readonly id = [this.machine, process.pid, processInfo(process.pid)?.start ?? "", randomBytes(4).toString("hex")].join(
    ".",
  );

  /** On this machine the process itself is looked at, so a killed one is replaced at once. Elsewhere the lease decides. */
  isAlive(holder: string, leaseUntil: number, now: number): boolean {
    const [machine, pid, start] = holder.split(".");
    if (machine !== this.machine || holder === this.id) return now < leaseUntil;
    if (!exists(Number(pid))) return false;
    const info = processInfo(Number(pid));
    if (!info || info.state === "T" || info.state === "t") return now < leaseUntil;
    return info.start === start && info.state !== "Z" && now < leaseUntil + BUSY_PROCESS_GRACE_MS;
  }
}

/** Containers may share a host name and still not see each other's processes. */
function machineId(): string {
  const boot = quietly(() => readFileSync("/proc/sys/kernel/random/boot_id", "utf8"));
  const namespace = quietly(() => readlinkSync("/proc/self/ns/pid"));
  return sha256(`${hostname()} ${boot} ${namespace}`).slice(0, 12);
}

function exists(pid: number): boolean {
  try {
    return process.kill(pid, 0);
  } catch (error) {
    return (error as NodeJS.ErrnoException).code !== "ESRCH";
  }
}

/** Undefined except on Linux. A different start time shows that the process id has been reused. */
function processInfo(pid: number): { state: string; start: string } | undefined {
  const stat = quietly(() => readFileSync(`/proc/${pid}/stat`, "utf8"));
  const fields = stat?.slice(stat.lastIndexOf(")") + 2).split(" ");
  return fields && { state: fields[0] ?? "", start: fields[19] ?? "" };
}

function quietly(read: () => string): string | undefined {
  try {
    return read();
  } catch {
    return undefined;
  }
}
