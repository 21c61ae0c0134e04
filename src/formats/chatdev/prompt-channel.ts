import { readFile } from "node:fs/promises";
import { basename } from "node:path";
import { HandraiseError, isHandraiseError } from "../../base/errors.js";
import { isRecord } from "../../base/options.js";
import { toText } from "../../base/values.js";
import type { Channel, ChannelAnswer, Delivery } from "../../delivery/channel.js";
import type { AttachmentInput, Question } from "../../questions/types.js";
import { type PromptRequest, toPromptRequest } from "./banner.js";
import { KeyedQueue } from "./keyed-queue.js";

/** A function that keeps giving a reply that cannot be read is not asked for ever. The question stays open. */
const MOST_TRIES = 3;

/** ChatDev's form of a piece of a reply. A file's bytes are in `data_uri` or at `local_path`. */
export interface PromptBlock {
  type: string;
  text?: string;
  attachment?: { name?: string; mime_type?: string; data_uri?: string; local_path?: string };
}

export interface PromptResult {
  text?: string;
  blocks?: readonly PromptBlock[];
  attachments?: readonly AttachmentInput[];
  metadata?: Record<string, unknown>;
  /** Who answered. Default: the person addressed, else the channel. */
  by?: string;
}

/** Returns a `PromptResult`, or any other value to be taken as text. The signal aborts if the answer is not needed. */
export type PromptFunction = (request: PromptRequest, signal: AbortSignal) => unknown;

/** A channel made from a ChatDev-style prompt function, which gets one question of a run at a time. */
export function promptChannel(request: PromptFunction, { name = "prompt" }: { name?: string } = {}): Channel {
  if (typeof request !== "function") {
    throw new HandraiseError("invalid_config", "promptChannel takes a function: ({ nodeId, task, inputs }) => reply.");
  }
  const queue = new KeyedQueue();
  return {
    name,
    blocking: true,
    deliver(delivery) {
      const { question, signal } = delivery;
      const asked = queue.run(question.runId ?? question.id, () => ask(request, delivery));
      // The run need not wait for a prompt whose question was settled elsewhere. The next prompt still does.
      const needless = new Promise<void>((resolve) =>
        signal.addEventListener("abort", () => resolve(), { once: true }),
      );
      return Promise.race([asked, needless]);
    },
  };
}

async function ask(request: PromptFunction, { question: delivered, signal, answer }: Delivery): Promise<void> {
  let question = delivered;
  for (let tries = 0; tries < MOST_TRIES && !signal.aborted; tries++) {
    const prompt = toPromptRequest(question);
    const reply = await request({ ...prompt, metadata: { ...prompt.metadata } }, signal);
    // A closed input is no reply, and not a blank one.
    if (reply === undefined || reply === null) return;
    try {
      if ((await answer({ ...(await normalise(reply, prompt)), version: question.version })).status !== "unclear")
        return;
    } catch (error) {
      if (isHandraiseError(error, "already_settled")) return;
      if (!isHandraiseError(error, "out_of_date")) throw error;
      question = error.details.question as Question;
    }
  }
}

async function normalise(reply: unknown, prompt: PromptRequest): Promise<Exclude<ChannelAnswer, string>> {
  const isResult = isRecord(reply) && ["text", "blocks", "attachments"].some((key) => key in reply);
  const { text, blocks, attachments, metadata, by }: PromptResult = isResult ? reply : { text: toText(reply) };
  const texts = (blocks ?? []).flatMap((block) => block.text ?? []);
  const files = await Promise.all((blocks ?? []).flatMap(({ attachment }) => (attachment ? toFile(attachment) : [])));
  return {
    by,
    text: texts.length > 0 ? texts.join("\n") : toText(text ?? ""),
    attachments: [...files, ...(attachments ?? [])],
    metadata: { ...metadata, ...prompt.metadata },
  };
}

async function toFile(attachment: NonNullable<PromptBlock["attachment"]>): Promise<AttachmentInput> {
  const { data_uri: uri = "", local_path: path, mime_type: mediaType } = attachment;
  const name = attachment.name ?? basename(path ?? "attachment");
  const head = /^data:([^,]*);base64,/.exec(uri);
  if (head) {
    return {
      name,
      mediaType: mediaType ?? (head[1] || undefined),
      data: Buffer.from(uri.slice(head[0].length), "base64"),
    };
  }
  if (path) return { name, mediaType, data: await readFile(path) };
  throw new HandraiseError("invalid_answer", `The attachment "${name}" needs a base64 data_uri or a local_path.`);
}
