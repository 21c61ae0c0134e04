import { hkdfSync } from "node:crypto";
import { DAY_MS } from "../../base/duration.js";
import type { ChannelMemory } from "../../delivery/channel.js";

const KEEP_MS = 3650 * DAY_MS;

/**
 * The refresh tokens that an issuer has given in place of those in the settings. SMTP, IMAP and the next process all need
 * the latest, so it is stored. It is encrypted under a key made from the token in the settings, which never is.
 */
export class RefreshTokens {
  /** By the token in the settings. The issuer may take no other, so it is held here until the store has it. */
  readonly #unsaved = new Map<string, string>();
  private queue: Promise<unknown> = Promise.resolve();

  constructor(private readonly memory: () => ChannelMemory) {}

  /** Gives `exchange` the latest token, and keeps the one that it returns. One runs at a time, as a token may work once. */
  spend(configured: string, exchange: (latest: string) => Promise<string | undefined>): Promise<void> {
    const spending = this.queue.then(async () => {
      const { CompactEncrypt, compactDecrypt } = await import("jose");
      const key = new Uint8Array(hkdfSync("sha256", configured, "", "handraise refresh token", 32));
      const name = `refresh-token:${configured}`;
      const sealed = await this.memory().get<string>(name);
      const stored = sealed ? Buffer.from((await compactDecrypt(sealed, key)).plaintext).toString() : configured;
      const latest = this.#unsaved.get(configured) ?? stored;
      const next = (await exchange(latest)) ?? latest;
      if (next === stored) return;
      this.#unsaved.set(configured, next);
      const sealing = new CompactEncrypt(Buffer.from(next)).setProtectedHeader({ alg: "dir", enc: "A256GCM" });
      await this.memory().set(name, { value: await sealing.encrypt(key), keepMs: KEEP_MS });
      this.#unsaved.delete(configured);
    });
    this.queue = spending.catch(() => {});
    return spending;
  }
}
