import { mkdtemp, open, rename, rm, writeFile } from "node:fs/promises";
import { dirname, join } from "node:path";
import { z } from "zod";
import { type CallContext, define, flag, pathArgument, type ToolModule } from "./definition.js";
import { LONGEST_RUN_SECONDS, program, runCommand } from "./programs.js";

/** Gives `work` a hidden folder of its own, so that parallel calls share no files. */
async function inScratch<T>({ workspace }: CallContext, work: (folder: string) => Promise<T>): Promise<T> {
  const folder = await mkdtemp(join(workspace.root, ".video-"));
  try {
    return await work(folder);
  } finally {
    await rm(folder, { recursive: true, force: true });
  }
}

async function runOrThrow(command: [string, ...string[]], context: CallContext): Promise<void> {
  const { returncode, error, stdout, stderr } = await runCommand(command, context, LONGEST_RUN_SECONDS);
  if (returncode !== 0) throw new Error(`${command[0]} failed. ${error ?? ""}\n${stdout}${stderr}`);
}

/** ffmpeg goes by content, and a playlist with the name of a video would have it read other files. */
async function checkIsMp4(file: string): Promise<void> {
  const handle = await open(file);
  const { buffer } = await handle.read(Buffer.alloc(8), 0, 8, 0).finally(() => handle.close());
  if (buffer.toString("latin1", 4) !== "ftyp") throw new Error(`${file} is not an MP4 video.`);
}

export const videoTools: ToolModule = {
  render_manim: define(
    "Render the first scene of a Manim script. Gives the path of the video, which is beside the script.",
    {
      script_path: pathArgument,
      quality: z.enum(["l", "m", "h", "p", "k"]).default("h"),
      preview: flag(true).describe("Has no effect."),
    },
    ({ script_path: path, quality }, context) => {
      const { workspace } = context;
      const script = workspace.resolveFile(path);
      const scene = /^class[ \t]+(\w+)/m.exec(workspace.read(path).toString())?.[1];
      if (!scene) throw new Error(`"${path}" defines no class.`);
      const video = workspace.resolveWritable(join(dirname(script), `${scene}.mp4`));
      return inScratch(context, async (media) => {
        await runOrThrow(
          ["manim", `-q${quality}`, "--progress_bar", "none", "--media_dir", media, script, scene],
          context,
        );
        for await (const entry of workspace.walk(media)) {
          if (!entry.path.endsWith(`/${scene}.mp4`)) continue;
          await rename(entry.absolute, video);
          return video;
        }
        throw new Error(`Manim made no video of ${scene}. The scene needs at least one animation.`);
      });
    },
    { runsCode: true, needs: program("manim", "Install Manim Community, as with: pip install manim") },
  ),

  concat_videos: define(
    "Join MP4 videos of one format, in order. Gives the path of combined_video.mp4, which is beside the first.",
    { video_paths: z.array(pathArgument).min(1).max(1000) },
    ({ video_paths: paths }, context) => {
      const { workspace } = context;
      const files = paths.map((path) => workspace.resolveFile(path));
      if (files.some((file) => /[\r\n]/.test(file))) throw new Error("A video's name cannot hold a line break.");
      const combined = workspace.resolveWritable(join(dirname(files[0] ?? ""), "combined_video.mp4"));
      return inScratch(context, async (folder) => {
        const [list, draft] = [join(folder, "list.txt"), join(folder, "combined.mp4")];
        await writeFile(list, files.map((file) => `file '${file.replaceAll("'", "'\\''")}'\n`).join(""));
        for (const file of files) await checkIsMp4(file);
        const only = ["-protocol_whitelist", "file", "-format_whitelist", "concat,mov,mp4"];
        const input = [...only, "-f", "concat", "-safe", "0", "-i", list];
        await runOrThrow(["ffmpeg", "-nostdin", "-loglevel", "error", ...input, "-c", "copy", draft], context);
        await rename(draft, combined);
        return combined;
      });
    },
    { runsCode: true, needs: program("ffmpeg", "Install it, as with: apt-get install ffmpeg") },
  ),
};
