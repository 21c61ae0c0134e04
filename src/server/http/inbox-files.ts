import { readdir, readFile } from "node:fs/promises";
import { join, sep } from "node:path";
import { promisify } from "node:util";
import { gzip } from "node:zlib";
import { getMimeType } from "hono/utils/mime";

const POLICY = [
  "default-src 'none'",
  "script-src 'self'",
  "style-src 'self'",
  "img-src 'self' data: blob:",
  "font-src 'self'",
  "connect-src 'self'",
  "manifest-src 'self'",
  "base-uri 'self'",
  "form-action 'self'",
  "frame-ancestors 'none'",
].join("; ");
const PAGE = "/index.html";

interface InboxFile {
  plain: Buffer;
  packed: Buffer;
}

/** The built inbox, held in memory. A request names one of these files or none, and so never reaches the disk. */
export class InboxFiles {
  private loading: Promise<Map<string, InboxFile>> | undefined;

  constructor(
    private readonly folder: string,
    private readonly basePath: string,
    /** What the sign-in button calls the provider of single sign-on, if there is one. */
    private readonly provider?: string,
  ) {}

  /** Any path that is not a file is one of the page's own routes. */
  async respond(path: string, { headers }: Request): Promise<Response | undefined> {
    this.loading ??= this.load();
    const files = await this.loading;
    if (!files.has(PAGE)) {
      this.loading = undefined;
      return new Response("The inbox has not been built. Run `npm run build`.\n", { status: 503 });
    }
    const isAsset = path.startsWith("/assets/");
    const name = files.has(path) || isAsset ? path : PAGE;
    const file = files.get(name);
    if (!file) return undefined;
    const isPacked = /\bgzip\b/.test(headers.get("accept-encoding") ?? "");
    return new Response(isPacked ? file.packed : file.plain, {
      headers: {
        "content-type": getMimeType(name) ?? "application/octet-stream",
        "content-security-policy": POLICY,
        // Assets have their hash in their name.
        "cache-control": isAsset ? "public, max-age=31536000, immutable" : "no-cache",
        vary: "accept-encoding",
        ...(isPacked && { "content-encoding": "gzip" }),
      },
    });
  }

  private async load(): Promise<Map<string, InboxFile>> {
    const files = new Map<string, InboxFile>();
    const signOn = this.provider ? `<meta name="single-sign-on" content="${encodeURIComponent(this.provider)}">` : "";
    for (const name of await readdir(this.folder, { recursive: true }).catch(() => [])) {
      const path = `/${name.replaceAll(sep, "/")}`;
      // A folder cannot be read.
      const bytes = await readFile(join(this.folder, name)).catch(() => undefined);
      if (!bytes) continue;
      const withBase = (head: string): string => `${head}<base href="${this.basePath}/">${signOn}`;
      const plain = path === PAGE ? Buffer.from(bytes.toString().replace(/<head[^>]*>/i, withBase)) : bytes;
      files.set(path, { plain, packed: await promisify(gzip)(plain) });
    }
    return files;
  }
}
