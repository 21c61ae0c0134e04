import { DAY_MS, HOUR_MS } from "../../base/duration.js";
import { HandraiseError } from "../../base/errors.js";
import { loadAttachment, prepareAttachments, saveAttachments } from "../../questions/attachments.js";
import type { Attachment, AttachmentInput } from "../../questions/types.js";
import type { Foundation } from "../../store/foundation.js";
import type { Caller } from "../access/caller.js";

export interface Session {
  id: string;
  owner: string;
  run_id: string | null;
  yaml_file: string | null;
  created_at: number;
}

export const ATTACHED = "chatdev.attached";
const UNUSED_KEPT_MS = DAY_MS;
const SWEEP_EVERY_MS = HOUR_MS;
const MOST_UPLOADS = 200;

/** Sessions are rows, so they outlive sockets and servers. An upload is an attachment of its session. */
export class Sessions {
  private sweptAt = 0;

  constructor(private readonly foundation: Foundation) {}

  async create(owner: string): Promise<Session> {
    const { store, clock, newId } = this.foundation;
    const now = clock.now();
    const session: Session = { id: newId("s"), owner, run_id: null, yaml_file: null, created_at: now };
    const isSweepDue = now - this.sweptAt >= SWEEP_EVERY_MS;
    if (isSweepDue) this.sweptAt = now;
    await store.transaction(async (tx) => {
      tx.write("INSERT INTO chatdev_sessions (id, owner, created_at) VALUES (?, ?, ?)", [session.id, owner, now]);
      if (!isSweepDue) return;
      tx.write("DELETE FROM chatdev_sessions WHERE run_id IS NULL AND created_at < ?", [now - UNUSED_KEPT_MS]);
      tx.write(`DELETE FROM attachments WHERE question_id LIKE 's%'
        AND NOT EXISTS (SELECT 1 FROM chatdev_sessions WHERE chatdev_sessions.id = question_id)`);
    });
    return session;
  }

  async load(id: string, caller: Caller): Promise<Session> {
    const sql = "SELECT * FROM chatdev_sessions WHERE id = ?";
    const session = /^\w+$/.test(id) ? await this.foundation.store.get<Session>(sql, [id]) : undefined;
    if (session && (caller.role === "admin" || session.owner === caller.subject)) return session;
    throw new HandraiseError("invalid_input", "Session not connected. Open /ws, and use the session_id that it sends.");
  }

  /** The event tells the session's sockets, on whichever server they are. */
  attach({ id }: Session, runId: string, file: string): Promise<void> {
    const { store, audit } = this.foundation;
    return store.transaction(async (tx) => {
      tx.write("UPDATE chatdev_sessions SET run_id = ?, yaml_file = ? WHERE id = ?", [runId, file, id]);
      audit.append(tx, { type: ATTACHED, runId, data: { session: id } });
    });
  }

  async upload({ id }: Session, input: AttachmentInput): Promise<Attachment> {
    const files = prepareAttachments([input], this.foundation, "invalid_input");
    await this.foundation.store.transaction(async (tx) => {
      const held = await tx.get<{ n: number }>("SELECT count(*) AS n FROM attachments WHERE question_id = ?", [id]);
      if (Number(held?.n) >= MOST_UPLOADS) {
        throw new HandraiseError("too_large", `A session holds at most ${MOST_UPLOADS} uploads. Open a new one.`);
      }
      saveAttachments(tx, id, files);
    });
    return files[0] as Attachment;
  }

  /** ChatDev skips an id that it does not know, and the reply then lacks a file that its sender believes it has. */
  async uploads({ id }: Session, ids: readonly string[]): Promise<Array<Attachment & { data: Uint8Array }>> {
    const { store } = this.foundation;
    const rows = await store.all<{ id: string }>("SELECT id FROM attachments WHERE question_id = ?", [id]);
    const unknown = ids.find((wanted) => !rows.some((row) => row.id === wanted));
    if (unknown === undefined) return Promise.all([...new Set(ids)].map((one) => loadAttachment(store, one)));
    const shown = JSON.stringify(unknown.slice(0, 40));
    throw new HandraiseError("invalid_input", `This session has no upload ${shown}. Upload the file again.`);
  }
}
