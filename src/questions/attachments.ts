import { sql } from "kysely";
import { type ErrorCode, HandraiseError } from "../base/errors.js";
import { MOST } from "../base/fixed-limits.js";
import { tooLarge } from "../base/limits.js";
import { checkName, refuseUnknownKeys } from "../base/options.js";
import type { Reader, Transaction } from "../store/contract.js";
import type { Foundation } from "../store/foundation.js";
import { type Arg, all, queryBuilder, write } from "../store/query.js";
import { table } from "../store/table.js";
import type { Attachment, AttachmentInput } from "./types.js";

export interface AttachmentFile extends Attachment {
  data: Uint8Array;
}

const MEDIA_TYPE = /^[\w!#$&^.+-]{1,100}\/[\w!#$&^.+-]{1,100}(\s*;[\x20-\x7e]{0,200})?$/;

const db = queryBuilder<{
  attachments: { id: string; question_id: string; name: string; media_type: string; data: Uint8Array };
  chatdev_sessions: { id: string };
}>();
const attachments = table(db, "attachments");

/** Without their bytes. */
export const attachmentsOf = all((id: Arg<string>) =>
  db
    .selectFrom("attachments")
    .select(["id", "name", "media_type as mediaType", sql<number>`octet_length(data)`.as("size")])
    .where("question_id", "=", id),
);

/** An upload is stored under the id of its ChatDev session, which starts with an "s". */
export const deleteOrphanedUploads = write(() => {
  const session = db.selectFrom("chatdev_sessions").select("id").where("id", "=", sql.ref<string>("question_id"));
  return db.deleteFrom("attachments").where("question_id", "like", "s%").where(sql<boolean>`not exists ${session}`);
});

export function prepareAttachments(
  inputs: readonly AttachmentInput[] | undefined,
  { limits, newId }: Foundation,
  code: ErrorCode,
): AttachmentFile[] {
  if (inputs === undefined) return [];
  if (!Array.isArray(inputs) || inputs.length > MOST.attachments) {
    throw new HandraiseError(code, `attachments must be a list of at most ${MOST.attachments} files.`);
  }
  return inputs.map((input: AttachmentInput, index) => {
    const what = `attachments[${index}]`;
    refuseUnknownKeys(input, ["name", "mediaType", "data"], what, code);
    const { mediaType = "application/octet-stream" } = input;
    const name = checkName(input.name, `${what}.name`, code);
    if (!MEDIA_TYPE.test(mediaType)) throw new HandraiseError(code, `${what}.mediaType must look like "image/png".`);
    const data = typeof input.data === "string" ? Buffer.from(input.data) : input.data;
    if (!(data instanceof Uint8Array)) throw new HandraiseError(code, `${what}.data must be text or bytes.`);
    if (data.length > limits.attachment) throw tooLarge(`The attachment "${name}"`, "attachment", limits);
    return { id: newId("a"), name, mediaType, size: data.length, data };
  });
}

export function describeAttachments(files: readonly AttachmentFile[]): Attachment[] {
  return files.map(({ id, name, mediaType, size }) => ({ id, name, mediaType, size }));
}

export function saveAttachments(tx: Transaction, questionId: string, files: readonly AttachmentFile[]): void {
  for (const { id, name, mediaType, data } of files) {
    attachments.insert(tx, { id, question_id: questionId, name, media_type: mediaType, data });
  }
}

/** In the order given. One that is gone has no bytes. */
export async function bytesOfAttachments(reader: Reader, files: readonly Attachment[] = []): Promise<Uint8Array[]> {
  const bytes: Uint8Array[] = [];
  for (const { id } of files) bytes.push((await attachments.find(reader, { id }))?.data ?? new Uint8Array());
  return bytes;
}

export async function loadAttachment(reader: Reader, id: string): Promise<AttachmentFile & { questionId: string }> {
  const row = await attachments.find(reader, { id });
  if (!row) throw new HandraiseError("not_found", "There is no attachment with that id in this store.");
  const { question_id: questionId, name, media_type: mediaType, data } = row;
  return { id, questionId, name, mediaType, size: data.length, data };
}
