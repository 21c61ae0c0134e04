import { existsSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { strToU8, zipSync } from "fflate";
import { expect, test, vi } from "vitest";
import { failure, tempFolder } from "../support/hubs.js";
import { needsPython } from "../support/python.js";
import { needsUv, setEnv } from "../support/uv.js";
import { workspaceWith } from "./support.js";

vi.setConfig({ testTimeout: 120_000 });

function wheelFolder() {
  const folder = tempFolder();
  const files = {
    "tiny.py": "ANSWER = 42\n",
    "tiny-1.0.dist-info/METADATA": "Metadata-Version: 2.1\nName: tiny\nVersion: 1.0\n",
    "tiny-1.0.dist-info/WHEEL": "Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n",
    "tiny-1.0.dist-info/RECORD": "",
  };
  const entries = Object.entries(files).map(([name, text]) => [name, strToU8(text)]);
  writeFileSync(join(folder, "tiny-1.0-py3-none-any.whl"), zipSync(Object.fromEntries(entries)));
  return folder;
}

test("uv installs into the workspace and not the project above it, and code then finds the package", async (context) => {
  needsUv(context);
  setEnv({ UV_FIND_LINKS: wheelFolder(), SHOP_KEY: "private", UV_INDEX_OWN_PASSWORD: "private" });
  const script = "import os, sys, tiny\nprint(tiny.ANSWER, sys.argv[1:], 'private' in os.environ.values())";
  const { use, outside } = workspaceWith({ "main.py": script });
  const above = '[project]\nname = "above"\nversion = "1"\n';
  writeFileSync(join(outside, "pyproject.toml"), above);
  expect((await use("init_python_env")).steps).toMatchObject([{ returncode: 0 }, { returncode: 0 }]);
  expect(await use("install_python_packages", { packages: ["tiny>=1"] })).toMatchObject({ returncode: 0 });
  const ran = await use("uv_run", { script: "main.py", args: ["--help"], timeout_seconds: "60" });
  expect(ran).toMatchObject({ returncode: 0, stdout: "42 ['--help'] False\n" });
  expect(await use("execute_code", { code: "import tiny\nprint(tiny.ANSWER)" })).toBe("42\n");
  expect([readFileSync(join(outside, "pyproject.toml"), "utf8"), existsSync(join(outside, ".venv"))]).toEqual([
    above,
    false,
  ]);
  await expect(use("install_python_packages", { packages: ["--index-url=x"] })).rejects.toThrow("no flags");
  await expect(use("uv_run", { script: "../main.py" })).rejects.toThrow("outside the workspace");
  await expect(use("uv_run", {})).rejects.toThrow("either script or module");
});

test("code is stopped at the limits of time and output, and a failure is a result", async (context) => {
  needsPython(context);
  const { use } = workspaceWith();
  expect(await use("execute_code", { code: "import time\ntime.sleep(60)", time_out: 0.2 })).toContain(
    "after 0.2 seconds",
  );
  const flood = await use("execute_code", { code: "while True: print('x' * 9999)" });
  expect([flood.length < 50_000, flood.endsWith("over 1 MB.")]).toEqual([true, true]);
  expect(await use("execute_code", { code: "print(1)\n1 / 0" })).toMatch(/^1\n.*ZeroDivisionError.*exit code 1/s);
});

test("a missing program is named", async () => {
  setEnv({ PATH: tempFolder() });
  const { use } = workspaceWith();
  for (const [name, args, program] of [
    ["uv_run", { module: "a" }, "uv"],
    ["execute_code", { code: "" }, "python3"],
    ["render_manim", { script_path: "a.py" }, "manim"],
    ["concat_videos", { video_paths: ["a.mp4"] }, "ffmpeg"],
  ]) {
    const { code, message } = await failure(use(name, args));
    expect([code, message]).toEqual(["missing_dependency", expect.stringContaining(`the program ${program},`)]);
  }
});

test("only MP4 files inside the workspace are given to ffmpeg", async () => {
  const programs = tempFolder();
  // It copies its list of inputs to its output.
  writeFileSync(join(programs, "ffmpeg"), '#!/bin/sh\nwhile [ "$1" != -i ]; do shift; done\n/bin/cp "$2" "$5"\n', {
    mode: 0o755,
  });
  setEnv({ PATH: programs });
  const { use, read } = workspaceWith({ "v/it's.mp4": "\0\0\0\x18ftypisom", "list.mp4": "ffconcat version 1.0\n" });
  expect(await use("concat_videos", { video_paths: ["v/it's.mp4"] })).toMatch(/v\/combined_video\.mp4$/);
  expect(read("v/combined_video.mp4")).toMatch(/^file '.*\/v\/it'\\''s\.mp4'\n$/);
  await expect(use("concat_videos", { video_paths: ["list.mp4"] })).rejects.toThrow("not an MP4");
  await expect(async () => use("concat_videos", { video_paths: ["../a.mp4"] })).rejects.toThrow(
    "outside the workspace",
  );
});

test("the small tools", async () => {
  const { use } = workspaceWith();
  expect(await use("get_current_time")).toMatch(/^\d{4}-\d\d-\d\d \d\d:\d\d:\d\d$/);
  expect(await use("get_weather", { city_num: 1, unit: "fahrenheit" })).toEqual({
    city_num: 1,
    temperature: 59,
    unit: "fahrenheit",
  });
  expect(await use("wait", { seconds: "0" })).toBeUndefined();
  await expect(use("wait", { seconds: 1e9 })).rejects.toThrow("3600");
});
