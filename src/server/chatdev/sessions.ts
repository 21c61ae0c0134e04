import { DAY_MS, HOUR_MS } from "../../base/duration.js";
import { HandraiseError } from "../../base/errors.js";
import { formatBytes } from "../../base/limits.js";
import {
  deleteUnusedSessions,
  findSession,
  insertSession,
  type Session,
  updateSession,
} from "../../formats/chatdev/session-table.js";
import {
  type AttachmentFile,
  attachmentsOf,
  deleteOrphanedUploads,
  loadAttachment,
  prepareAttachments,
  saveAttachments,
} from "../../questions/attachments.js";
import type { Attachment, AttachmentInput } from "../../questions/types.js";
import type { Foundation } from "../../store/foundation.js";
import type { Caller } from "../access/caller.js";

export const ATTACHED = "chatdev.attached";
const UNUSED_KEPT_MS = DAY_MS;
const SWEEP_EVERY_MS = HOUR_MS;
const MOST_UPLOADS = 200;
const FULL_FILES_IN_A_REPLY = 4;

/** No name holds a line break, so a reviewer never gets the sessions of an agent or admin of the same name. */
function holderOf({ role, subject }: Caller): string {
  return role === "reviewer" ? `reviewer\n${subject}` : subject;
}

/** The name that owns the session's runs. A reviewer's is `reviewer:NAME`, since an agent called NAME must not own them. */
export function starterOf({ owner }: Session): string {
  return owner.replace("\n", ":");
}

/** Sessions are rows, so they outlive sockets and servers. An upload is an attachment of its session. */
export class Sessions {
  private sweptAt = 0;

  constructor(private readonly foundation: Foundation) {}

  async create(caller: Caller): Promise<Session> {
    const { store, clock, newId } = this.foundation;
    const now = clock.now();
    const session: Session = {
      id: newId("s"),
      owner: holderOf(caller),
      run_id: null,
      yaml_file: null,
      created_at: now,
    };
    const isSweepDue = now - this.sweptAt >= SWEEP_EVERY_MS;
    if (isSweepDue) this.sweptAt = now;
    await store.transaction(async (tx) => {
      insertSession(tx, session);
      if (!isSweepDue) return;
      deleteUnusedSessions(tx, now - UNUSED_KEPT_MS);
      deleteOrphanedUploads(tx);
    });
    return session;
  }

  async load(id: string, caller: Caller): Promise<Session> {
    const session = await findSession(this.foundation.store, { id });
    if (session && (caller.role === "admin" || session.owner === holderOf(caller))) return session;
    throw new HandraiseError("invalid_input", "Session not connected. Open /ws, and use the session_id that it sends.");
  }

  /** The event tells the session's sockets, on whichever server they are. */
  attach({ id }: Session, runId: string, file: string): Promise<void> {
    const { store, audit } = this.foundation;
    return store.transaction(async (tx) => {
      updateSession(tx, { id }, { run_id: runId, yaml_file: file });
      audit.append(tx, { type: ATTACHED, runId, data: { session: id } });
    });
  }

  async upload({ id }: Session, input: AttachmentInput): Promise<Attachment> {
    const files = prepareAttachments([input], this.foundation, "invalid_input");
    await this.foundation.store.transaction(async (tx) => {
      if ((await attachmentsOf(tx, id)).length >= MOST_UPLOADS) {
        throw new HandraiseError("too_large", `A session holds at most ${MOST_UPLOADS} uploads. Open a new one.`);
      }
      saveAttachments(tx, id, files);
    });
    return files[0] as Attachment;
  }

  /** ChatDev skips an id that it does not know, and the reply then lacks a file that its sender believes it has. */
  async uploads({ id }: Session, ids: readonly string[]): Promise<Attachment[]> {
    const all = await attachmentsOf(this.foundation.store, id);
    return [...new Set(ids)].map((wanted) => {
      const found = all.find((upload) => upload.id === wanted);
      if (found) return found;
      const shown = JSON.stringify(wanted.slice(0, 40));
      throw new HandraiseError("invalid_input", `This session has no upload ${shown}. Upload the file again.`);
    });
  }

  /** The uploads with their bytes, which a reply holds in memory all at once. */
  async filesForReply(session: Session, ids: readonly string[]): Promise<AttachmentFile[]> {
    const { store, limits } = this.foundation;
    const uploads = await this.uploads(session, ids);
    const most = FULL_FILES_IN_A_REPLY * limits.attachment;
    if (uploads.reduce((sum, { size }) => sum + size, 0) > most) {
      const message = `Together the files of this reply are over ${formatBytes(most)}. Attach fewer, or raise limits.attachment.`;
      throw new HandraiseError("too_large", message, { details: { limit: "attachment" } });
    }
    return Promise.all(uploads.map(({ id }) => loadAttachment(store, id)));
  }
}
