import { createHash } from "node:crypto";
import { existsSync } from "node:fs";
import { readFile } from "node:fs/promises";
import { formatBytes } from "../../base/limits.js";
import { mediaTypeOf } from "../../base/media-type.js";
import { printable } from "../../base/printable.js";
import { prepareAttachments, saveAttachments } from "../../questions/attachments.js";
import type { Attachment } from "../../questions/types.js";
import { eventsOfRun } from "../../store/audit-log.js";
import type { Reader } from "../../store/contract.js";
import type { Foundation } from "../../store/foundation.js";
import { ATTACHMENTS, Workspace } from "../../tools/workspace.js";

const EVENT = "artifact.changed";
const MOST_FILES = 500;
const MOST_BYTES_AT_ONCE = 200 * 1024 * 1024;
const LONGEST_NAME = 100;
/** What people sent, and what Python and its tools leave behind. Hidden files are left out too. */
const NOT_MADE = new RegExp(`^(?:${ATTACHMENTS}|uv\\.lock)$|(?:^|/)(?:__pycache__|node_modules|venv)$`);

/** One version of a file that a run made. Its bytes are an attachment of the run, and the rest is an audit event. */
export interface Artifact extends Attachment {
  seq: number;
  at: string;
  /** The node that had just run when it was found. */
  step: string;
  /** The workspace's own name, such as `main`. */
  workspace: string;
  path: string;
  change: "created" | "updated" | "deleted";
  sha256: string;
  /** Its size and time on disk, by which an unchanged file is known without reading it. */
  stamp: string;
}

export interface ArtifactOrigin {
  runId: string;
  step: string;
  workspace: string;
}

/** Oldest first. */
export async function artifactsOf(reader: Reader, runId: string): Promise<Artifact[]> {
  const events = await eventsOfRun(reader, runId, EVENT);
  // Erasure leaves an event without its data.
  return events.flatMap(({ seq, at, data }) =>
    typeof data.path === "string" ? [{ ...data, seq, at } as Artifact] : [],
  );
}

/** The last version of each file that still exists, the most recent last. */
export function latestVersions(artifacts: readonly Artifact[]): Artifact[] {
  const latest = new Map(artifacts.map((artifact) => [`${artifact.workspace}/${artifact.path}`, artifact]));
  return [...latest.values()].filter(({ change }) => change !== "deleted").sort((a, b) => a.seq - b.seq);
}

/** Stores what has changed in a workspace since it was last looked at. Gives a warning for what it could not keep. */
export async function collectArtifacts(
  foundation: Foundation,
  origin: ArtifactOrigin,
  folder: string,
): Promise<string[]> {
  if (!existsSync(folder)) return [];
  const { store, audit, limits } = foundation;
  const { runId, step } = origin;
  const known = latestVersions(await artifactsOf(store, runId)).filter(
    ({ workspace }) => workspace === origin.workspace,
  );
  const unseen = new Map(known.map((artifact) => [artifact.path, artifact]));
  const warnings: string[] = [];
  let [files, bytes] = [0, 0];
  for await (const { path, absolute, stats } of new Workspace(folder).walk(".", { skip: (at) => NOT_MADE.test(at) })) {
    if (!stats.isFile() || stats.nlink > 1) continue;
    if (++files > MOST_FILES || bytes > MOST_BYTES_AT_ONCE) {
      const most = `${MOST_FILES} files, and ${formatBytes(MOST_BYTES_AT_ONCE)} a step`;
      return [...warnings, `Files from "${path}" on are not kept as attachments: the limit is ${most}.`];
    }
    const old = unseen.get(path);
    const stamp = `${stats.size} ${stats.ctimeMs}`;
    if (stats.size > limits.attachment) {
      warnings.push(
        `"${path}" is over the attachment limit of ${formatBytes(limits.attachment)}, so it is only in the workspace.`,
      );
      continue;
    }
    const data = old?.stamp === stamp ? undefined : await readFile(absolute).catch(() => undefined);
    unseen.delete(path);
    if (!data || old?.sha256 === digestOf(data)) continue;
    bytes += data.length;
    await keepArtifact(foundation, origin, { path, data, stamp, change: old ? "updated" : "created" });
  }
  // An older version must not be shown to a reviewer as if it were the file.
  for (const { seq: _seq, at: _at, ...gone } of unseen.values()) {
    await audit.record({ type: EVENT, runId, data: { ...gone, step, change: "deleted" } });
  }
  return warnings;
}

export async function keepArtifact(
  foundation: Foundation,
  { runId, ...origin }: ArtifactOrigin,
  { data, ...facts }: Pick<Artifact, "path" | "stamp" | "change"> & { data: Uint8Array },
): Promise<Attachment> {
  const name = [...printable(facts.path).replace(/\s/g, " ")].slice(-LONGEST_NAME).join("").trim() || "file";
  const files = prepareAttachments([{ name, mediaType: mediaTypeOf(name), data }], foundation, "invalid_input");
  const [{ data: _data, ...attachment }] = files as [(typeof files)[number]];
  await foundation.store.transaction(async (tx) => {
    saveAttachments(tx, runId, files);
    foundation.audit.append(tx, {
      type: EVENT,
      runId,
      data: { ...origin, ...facts, ...attachment, sha256: digestOf(data) },
    });
  });
  return attachment;
}

function digestOf(data: Uint8Array): string {
  return createHash("sha256").update(data).digest("hex");
}
