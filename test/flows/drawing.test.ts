import { expect, test } from "vitest";
import { toMermaid } from "../../src/flows/drawing/mermaid.js";
import { toSvg } from "../../src/flows/drawing/svg.js";

const graph = {
  nodes: [
    { id: "draft", type: "start" },
    { id: "review", type: "gate", description: "Is it <good>?" },
    { id: "route", type: "router" },
    { id: "end", type: "step" },
  ],
  edges: [
    { from: "draft", to: "review" },
    { from: "review", to: "review", label: "revise" },
    { from: "review", to: "route", label: "approved" },
    { from: "route", to: "end", join: true },
  ],
} as const;

test("Mermaid shows each kind of step and edge, and survives a step named like a keyword", () => {
  expect(toMermaid(graph).split("\n  ")).toEqual([
    "flowchart TD",
    'n1(["draft"])',
    'n2{{"review"}}',
    'n3{"route"}',
    'n4["end"]',
    "n1 --> n2",
    'n2 -->|"revise"| n2',
    'n2 -->|"approved"| n3',
    "n3 ==> n4\n",
  ]);
});

test("the SVG lays steps out from the top, inside its bounds", () => {
  const svg = toSvg(graph, "article");
  const [, width, height] = /viewBox="0 0 (\d+) (\d+)"/.exec(svg).map(Number);
  const captions = [...svg.matchAll(/<text x="([\d.]+)" y="([\d.]+)"[^>]*>(\w+)</g)];
  expect(captions.toSorted((a, b) => a[2] - b[2]).map((caption) => caption[3])).toEqual([
    "draft",
    "revise",
    "review",
    "approved",
    "route",
    "end",
  ]);
  expect(captions.every(([, x, y]) => x < width && y < height)).toBe(true);
  expect(svg).not.toMatch(/NaN|undefined/);
});

test("a gate's loop leaves the gate and comes back to it", () => {
  const svg = toSvg(graph, "article");
  const numbers = (pattern) =>
    pattern
      .exec(svg)[1]
      .match(/[\d.]+/g)
      .map(Number);
  const [left, , , top, , , right, , , bottom] = numbers(/class="gate">.*?points="([^"]+)"/);
  const path = numbers(/<path d="([^"]+)".*>revise</);
  for (const [x, y] of [path.slice(0, 2), path.slice(-2)]) {
    expect([x > left && x <= right, y > top && y < bottom]).toEqual([true, true]);
  }
});

test("names stay text", () => {
  const id = '"]; <script>x</script>\n\u001b[2J';
  const odd = {
    nodes: [id, "constructor"].map((name) => ({ id: name, type: "step" as const, description: id })),
    edges: [{ from: id, to: "constructor", label: id }],
  };
  for (const drawing of [toMermaid(odd), toSvg(odd, id)]) {
    expect(drawing).not.toContain("<script");
    expect(drawing).not.toContain("\u001b");
    expect(drawing).toContain("constructor");
  }
  expect(toMermaid(odd).trim().split("\n")).toHaveLength(4);
});
