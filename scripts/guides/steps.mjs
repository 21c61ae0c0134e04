// Reads what a guide tells its reader to do. docs/development.md lists the marks.

const PART = /^<!-- ([a-z ]+?)(?:: (.+?))? -->$|^(`{3,})(\w*)\n(.*?)(?<=\n)\3$/gms;
const STAND_ALONE = ["stop", "inbox", "by hand"];

/** Each step is a code block, with the `marks` of the comments before it, or a comment that stands alone. */
export function stepsOf(markdown) {
  const steps = [];
  let marks = {};
  for (const { 1: mark, 2: value = true, 4: language, 5: text, index } of markdown.matchAll(PART)) {
    const line = markdown.slice(0, index).split("\n").length;
    if (mark) marks[mark] = value;
    if (mark && !STAND_ALONE.includes(mark)) continue;
    steps.push({ line, marks, language, text });
    marks = {};
  }
  return steps;
}

/** The commands of a `console` block, each with the output that is shown under it. */
export function commandsOf(text) {
  return text
    .split(/^\$ /m)
    .slice(1)
    .map((part) => {
      const [, command, shown] = /^(.*?)(?<!\\)\n(.*)$/s.exec(part);
      return { command, shown };
    });
}

/** A `diff` block, as the text to find and the text to put in its place. */
export function changeOf(text) {
  const side = (other) => text.replace(new RegExp(`^[${other}].*\n`, "gm"), "").replace(/^./gm, "");
  return { before: side("+"), after: side("-") };
}
