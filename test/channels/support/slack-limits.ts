// biome-ignore lint/suspicious/noExplicitAny: the stand-in checks JSON of any shape
export type Loose = any;

/** What Slack's Block Kit reference says of each part. Gives the problems found. */
export function blockProblems(blocks: Loose[], most: number) {
  const problems: string[] = [];
  const within = (what: string, size: number, least: number, greatest: number) => {
    if (!(size >= least && size <= greatest)) problems.push(`${what} has size ${size}`);
  };
  const text = (what: string, object: Loose, greatest: number) => within(what, object?.text?.length, 1, greatest);
  const element = (one: Loose) => {
    within("action_id", one.action_id?.length, 1, 255);
    if (one.type === "button") {
      text("button text", one.text, 75);
      within("button value", one.value.length, 1, 2000);
    }
    if (one.type.endsWith("static_select")) within("options", one.options.length, 1, 100);
    for (const option of one.options ?? []) text("option text", option.text, 75);
    if (one.initial_options) within("initial_options", one.initial_options.length, 1, 100);
  };
  within("blocks", blocks.length, 1, most);
  for (const block of blocks) {
    if (block.type === "section") text("section text", block.text, 3000);
    if (block.accessory) element(block.accessory);
    if (block.type === "context") {
      within("context elements", block.elements.length, 1, 10);
      for (const one of block.elements) text("context text", one, 3000);
    }
    if (block.type === "actions") {
      within("action elements", block.elements.length, 1, 25);
      within(
        "distinct action ids",
        new Set(block.elements.map((one: Loose) => one.action_id)).size,
        block.elements.length,
        25,
      );
      block.elements.forEach(element);
    }
    if (block.type === "input") {
      text("label", block.label, 2000);
      if (block.hint) text("hint", block.hint, 2000);
      element(block.element);
    }
  }
  return problems;
}

export function viewProblems(view: Loose) {
  const labels = [view.title, view.submit, view.close].filter((label) => label?.text.length > 24);
  const lacksSubmit = !view.submit && view.blocks.some((block: Loose) => block.type === "input");
  return [
    ...blockProblems(view.blocks, 100),
    ...labels.map(() => "label too long"),
    ...(lacksSubmit ? ["no submit"] : []),
  ];
}

/** Every piece of text in a message or view, as sent. */
export function textsIn(value: Loose): string[] {
  if (typeof value !== "object" || value === null) return [];
  return Object.entries(value).flatMap(([key, child]) =>
    key === "text" && typeof child === "string" ? [child] : textsIn(child),
  );
}
