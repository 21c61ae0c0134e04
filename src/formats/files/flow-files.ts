import { relative, resolve, sep } from "node:path";
import { HandraiseError, isHandraiseError } from "../../base/errors.js";
import type { Document } from "../../documents/document.js";
import { isFile } from "../../documents/is-file.js";
import { type ParseOptions, readDocument } from "../../documents/parse.js";
import { displayPath } from "../../documents/problems.js";
import { hideSecrets, restoreSecrets } from "./secrets.js";

/** The data of every file that a flow was built from, by path from its folder. It is JSON, and holds no comments or secrets. */
export type Snapshot = Record<string, Pick<Document, "value" | "spellings">>;

export type FileLimits = Pick<ParseOptions, "maxBytes" | "maxDepth">;

/**
 * How a loader reads a flow's files. From disk, it keeps a snapshot of them; given a snapshot, it reads that in their
 * place, so that a run finishes on the definition it started with.
 */
export class FlowFiles {
  readonly #folder: string;
  readonly #limits: FileLimits;
  readonly #replayed: Snapshot | undefined;
  readonly #documents = new Map<string, Document>();

  /** With the flow's own `folder`, a snapshot also serves a copy of that folder elsewhere. */
  constructor({ snapshot, folder = ".", ...limits }: FileLimits & { snapshot?: Snapshot; folder?: string } = {}) {
    this.#folder = folder;
    this.#limits = limits;
    this.#replayed = snapshot;
  }

  /** In a replay, only the files that were read exist. */
  exists(path: string): boolean {
    if (this.#replayed) return Object.hasOwn(this.#replayed, this.#keyOf(path));
    return isFile(path);
  }

  /** Reads YAML 1.1 or JSON. A file is read once: later calls give the same document. */
  read(path: string, options: Pick<ParseOptions, "version" | "duplicateKeys"> = {}): Document {
    const file = resolve(path);
    const parsing: ParseOptions = { version: "1.1", ...this.#limits, ...options };
    const document = this.#documents.get(file) ?? this.#replay(file, parsing) ?? readDocument(file, parsing);
    this.#documents.set(file, document);
    return document;
  }

  snapshot(): Snapshot {
    if (this.#replayed) return this.#replayed;
    const snapshot: Snapshot = {};
    for (const [file, { value, spellings }] of this.#documents)
      snapshot[this.#keyOf(file)] = { value: hideSecrets(value), spellings };
    return snapshot;
  }

  #keyOf(path: string): string {
    return `./${relative(this.#folder, path).replaceAll(sep, "/")}`;
  }

  #replay(file: string, parsing: ParseOptions): Document | undefined {
    if (!this.#replayed) return undefined;
    const stored = this.#replayed[this.#keyOf(file)];
    const name = displayPath(file);
    if (!stored) throw new HandraiseError("flow_unavailable", `${name} is not among the files stored with this run.`);
    const readCurrent = (): unknown => {
      try {
        return readDocument(file, parsing).value;
      } catch (error) {
        if (isHandraiseError(error)) return undefined;
        throw error;
      }
    };
    const missing = (place: string): never => {
      throw new HandraiseError(
        "flow_unavailable",
        `This run needs the secret that ${name} had at ${place}. Secrets are not stored with a run, and this one ` +
          "cannot be read from the file now. Put it back, then resume the run.",
      );
    };
    const value = restoreSecrets(stored.value, readCurrent, missing);
    return { file, value, spellings: stored.spellings, positionOf: () => undefined };
  }
}
