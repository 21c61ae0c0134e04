/** A file that travels with a message. Its bytes stay where they are stored. */
export interface FileRef {
  id: string;
  name: string;
  mediaType: string;
}

/** The source of the message that a run starts with. */
export const TASK = "TASK";

export interface Message {
  role: "user" | "assistant";
  text: string;
  /** The node that sent it, or `TASK`. */
  source: string;
  files?: FileRef[];
  /** Stays in a node's queue whatever its context window (`keep_message`). */
  kept?: true;
  /** Keeps its role across edges. */
  pinned?: true;
  /** Has crossed a dynamic edge. As in ChatDev, the mark stays on a message that is passed on as it is. */
  dynamic?: true;
  /** Written by a person, so keywords in it count only where they are meant. */
  fromPerson?: true;
  /**
   * What keywords are sought in, where that is not all of the text: the choice that the person picked, or their words.
   */
  choice?: string;
}

/** The text that conditions test and people see: the message's own, then a line for each file. */
export function textOf({ text, files = [] }: Message): string {
  const lines = files.map(({ name, mediaType }) => {
    const kind = /^(image|audio|video)\//.exec(mediaType)?.[1] ?? "file";
    return `[${kind} attachment: ${name}]`;
  });
  return (text === "" ? lines : [text, ...lines]).join("\n");
}

/** The same message with other content in place of its text and files. */
export function withText({ files: _files, choice: _choice, ...message }: Message, text: string): Message {
  return { ...message, text };
}

export function renderInputs(messages: readonly Message[]): string {
  return messages
    .map((message) => `=== INPUT FROM ${message.source} (${message.role}) ===\n\n${textOf(message)}`)
    .join("\n\n");
}

/** The copy of a message that `to` receives from `from`. */
export function asReceived(message: Message, from: string, to: string): Message {
  const role = from === to ? "assistant" : "user";
  return { ...message, source: from, role: message.pinned ? message.role : role };
}

export function stripInvalidUnicode(text: string): string {
  return text.replace(/\p{Surrogate}/gu, "");
}
