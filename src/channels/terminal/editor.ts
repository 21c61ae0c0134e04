import { spawn } from "node:child_process";
import { once } from "node:events";
import { mkdtemp, readFile, rm, writeFile } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { HandraiseError } from "../../base/errors.js";

/** Opens text in `$VISUAL` or `$EDITOR`, and gives what was saved. */
export async function editText(text: string, extension: "md" | "json"): Promise<string> {
  const isWindows = process.platform === "win32";
  const editor = process.env.VISUAL || process.env.EDITOR || (isWindows ? "notepad" : "vi");
  const folder = await mkdtemp(join(tmpdir(), "handraise-edit-"));
  const file = join(folder, `content.${extension}`);
  try {
    await writeFile(file, text, { mode: 0o600 });
    // The variable may carry arguments, as in "code --wait", so a shell reads it. The path stays out of that text.
    const env = { ...process.env, HANDRAISE_EDITED_FILE: file };
    const path = isWindows ? '"%HANDRAISE_EDITED_FILE%"' : '"$HANDRAISE_EDITED_FILE"';
    const [code] = await once(spawn(`${editor} ${path}`, { shell: true, env, stdio: [0, 2, 2] }), "exit");
    if (code !== 0)
      throw new HandraiseError("aborted", `The editor (${editor}) ended with an error, so nothing was changed.`);
    const saved = (await readFile(file, "utf8")).replace(/^\ufeff/, "");
    // Editors add a final newline of their own.
    return text.endsWith("\n") ? saved : saved.replace(/\r?\n$/, "");
  } finally {
    await rm(folder, { recursive: true, force: true });
  }
}
