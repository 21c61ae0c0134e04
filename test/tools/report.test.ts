import { inflateSync } from "node:zlib";
import { expect, test } from "vitest";
import { workspaceWith } from "./support.js";

const REPORT = "deep_research/report.md";

test("chapters are placed, changed, reordered and removed", async () => {
  const { use, read } = workspaceWith();
  const create = (title, level, content = "") => use("report_create_chapter", { title, level, content });
  await create("B", 1, "b\n```\n# not a heading\n```");
  await create("|A", 1, "a");
  await create("A/Late", 2, "late");
  await create("A/|Early", 2);
  await create("A/Early|Middle", 2);
  await create("B/Late", 2, "other");
  expect(await use("report_outline")).toBe("# A\n## Early\n## Middle\n## Late\n# B\n## Late");
  await use("report_continue_chapter", { title: "B/Late", content: "more" });
  expect(await use("report_read_chapter", { title: "B/Late" })).toBe("other\n\nmore");
  await use("report_del_chapter", { title: "Middle" });
  await use("report_rewrite_chapter", { title: "B", content: "new" });
  await expect(use("report_reorder_chapters", { new_order: ["Early", "A"] })).rejects.toThrow("inside another");
  await expect(use("report_read_chapter", { title: "B/Early" })).rejects.toThrow("The outline is");
  await use("report_reorder_chapters", { new_order: ["B", "A"] });
  expect(read(REPORT)).toBe("# B\n\nnew\n\n# A\n\na\n\n## Early\n\n## Late\n\nlate\n");
});

test("parallel agents lose none of each other's sources, and highlights outlive a new save", async () => {
  const { use } = workspaceWith();
  const save = (url, detail = "long") => use("search_save_result", { url, title: "T", abs: "short", detail });
  await Promise.all(["u1", "u2", "u3"].map((url) => save(url)));
  await use("search_high_light_key", { url: "u1", keys: ["tide", "tide"] });
  await save("u1", "longer");
  const all = await use("search_load_all");
  expect([all.match(/URL: /g).length, all.includes("long")]).toEqual([3, false]);
  expect(await use("search_load_by_url", { url: "u1" })).toMatch(/Highlights: tide\n.*Detail: longer$/s);
  expect(await use("search_load_by_url", { url: "u9" })).toContain("No source");
});

test("the PDF holds the report's words, and a missing font is named", async () => {
  const { use, read } = workspaceWith({
    [REPORT]: "# Tides\n\nIn **Málaga**\n\n- listed\n\n| a | b |\n|--|--|\n| cell | 2 |\n",
  });
  await use("report_export_pdf");
  const streams = [...read("deep_research/report.pdf", "latin1").matchAll(/stream\n(.*?)\nendstream/gs)];
  const drawn = streams.map(([, data]) => inflateSync(Buffer.from(data, "latin1")).toString()).join("");
  const words = [...drawn.matchAll(/<([0-9a-f]+)>/g)]
    .map(([, hex]) => Buffer.from(hex, "hex").toString("latin1"))
    .join("");
  expect(words).toMatch(/^TidesIn Málaga.listedabcell2$/);
  await use("report_continue_chapter", { title: "Tides", content: "潮汐" });
  await expect(use("report_export_pdf")).rejects.toThrow(/"潮汐".*HANDRAISE_PDF_FONT/);
  await expect(workspaceWith().use("report_export_pdf")).rejects.toThrow("no report");
});
