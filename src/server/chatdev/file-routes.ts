import { z } from "zod";
import { HandraiseError } from "../../base/errors.js";
import { formatBytes } from "../../base/limits.js";
import { toPlainJson } from "../../base/values.js";
import { type Artifact, artifactsOf, latestVersions } from "../../formats/chatdev/artifacts.js";
import { loadAttachment } from "../../questions/attachments.js";
import { secretsOfRun } from "../../questions/run-secrets.js";
import type { RunRow } from "../../runs/run-table.js";
import type { Run } from "../../runs/types.js";
import { type ApiRoute, type Call, EVERYONE, route } from "../http/route.js";
import { nodeEndData, nodeEnds } from "./frames.js";
import { runOf } from "./session-run.js";
import type { Sockets } from "./sockets.js";

const MOST_ZIPPED_BYTES = 100 * 1024 * 1024;

async function sessionRun(call: Call): Promise<{ run: Run; row: RunRow }> {
  const found = await runOf(call, call.visibility, await call.sessions.load(call.id, call.caller));
  if (found) return found;
  throw new HandraiseError("not_found", "This session has no run.");
}

/** A file's bytes cannot be masked, so one that holds a sensitive value is only for those who may see that value. */
async function bytesOf({ parts, visibility }: Call, row: RunRow, { id }: Artifact): Promise<Buffer | undefined> {
  const { store } = parts.foundation;
  const bytes = Buffer.from((await loadAttachment(store, id)).data);
  const secrets = visibility.owns(row) ? [] : await secretsOfRun(store, row.root_id);
  return secrets.some((secret) => bytes.includes(secret)) ? undefined : bytes;
}

async function zipOf(call: Call, { run, row }: { run: Run; row: RunRow }): Promise<Uint8Array> {
  const { store } = call.parts.foundation;
  const files: Record<string, Uint8Array> = {};
  const leftOut: Record<string, string> = {};
  let total = 0;
  for (const artifact of latestVersions(await artifactsOf(store, run.id))) {
    const name = `files/${artifact.workspace}/${artifact.path.replaceAll("\\", "_")}`;
    total += artifact.size;
    const bytes = total <= MOST_ZIPPED_BYTES ? await bytesOf(call, row, artifact) : undefined;
    if (bytes) files[name] = bytes;
    else
      leftOut[name] = total > MOST_ZIPPED_BYTES ? `past ${formatBytes(MOST_ZIPPED_BYTES)}` : "holds a sensitive value";
  }
  const logs = await call.visibility.masked((await nodeEnds(store, run.id, -1)).map(nodeEndData), row);
  const { id, flow, status, output, error } = run;
  const summary = { run_id: id, workflow: flow, status, output, error, files_left_out: leftOut, logs };
  const { zipSync } = await import("fflate");
  // Stored as they are: compressing this much would hold up the server.
  return zipSync(
    { "execution_logs.json": Buffer.from(JSON.stringify(toPlainJson(summary), null, 2)), ...files },
    { level: 0 },
  );
}

/** What a session's run has made. */
export function fileRoutes(sockets: Sockets): ApiRoute[] {
  const common = { roles: EVERYONE, chatdev: true, method: "get" } as const;
  return [
    route({
      ...common,
      name: "getArtifact",
      path: "/api/sessions/{session_id}/artifacts/{artifact_id}",
      summary: "Get a file that the session's run has made",
      returns: z.object({
        artifact_id: z.string(),
        name: z.string(),
        mime_type: z.string(),
        size: z.int(),
        sha256: z.string(),
        data_uri: z.string(),
      }),
      async handle(call) {
        const { row } = await sessionRun(call);
        const wanted = new URL(call.request.url).pathname.split("/").at(-1);
        const artifact = (await artifactsOf(call.parts.foundation.store, row.id)).find(({ id }) => id === wanted);
        if (!artifact) throw new HandraiseError("not_found", "This session's run has made no file with that id.");
        const bytes = await bytesOf(call, row, artifact);
        if (!bytes)
          throw new HandraiseError("forbidden", "That file holds a value that a question marks as sensitive.");
        const { id, name, mediaType, size, sha256 } = artifact;
        if (mediaType.startsWith("image/")) for (const conversation of sockets.of(call.id)) conversation.redraw(name);
        const data_uri = `data:${mediaType};base64,${bytes.toString("base64")}`;
        return { artifact_id: id, name, mime_type: mediaType, size, sha256, data_uri };
      },
    }),
    route({
      ...common,
      name: "downloadSession",
      path: "/api/sessions/{session_id}/download",
      summary: "Download the log and the files of the session's run",
      returns: "application/zip",
      async handle(call) {
        const found = await sessionRun(call);
        const disposition = `attachment; filename="${found.run.id}.zip"`;
        const headers = { "content-type": "application/zip", "content-disposition": disposition };
        return new Response(await zipOf(call, found), { headers });
      },
    }),
  ];
}
