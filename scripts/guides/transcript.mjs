const ID = String.raw`\b[a-z](?=[a-z]{0,8}\d)[0-9a-z]{9}(?:[0-9a-z]{10})?\b`;
const ADDRESS = String.raw`127\.0\.0\.1:\d+`;
const TIME = String.raw`\d{4}-\d\d-\d\d[ T][\d:.]+Z?|\d+[smh] ago`;
const SHORT_ID = 10;
const TOKEN = new RegExp(String.raw`(${ID})|(${ADDRESS})|(${TIME})|^…$\n?|[ \t]+|.|\n`, "gmu");

const tidy = (text) => `${text.replace(/^[ \t]+|[ \t]+$/gm, "").trim()}\n`;

/** Compares what a guide shows with what was printed, and carries the real ids and ports into later commands. */
export class Transcript {
  #real = new Map();

  /** `replacements` maps text of the guide to what stands for it in this run. */
  constructor(replacements) {
    this.replacements = Object.entries(replacements);
  }

  /** A command or a file, as the reader would type it. */
  typed(text) {
    return this.#replaced(text)
      .replace(new RegExp(ID, "g"), (id) => this.#real.get(id.slice(0, SHORT_ID)) ?? id)
      .replace(new RegExp(ADDRESS, "g"), (address) => this.#real.get(address) ?? address);
  }

  matches(shown, printed) {
    const unknown = [];
    const learn = (key, pattern) => {
      if (unknown.includes(key)) return `(?:\\${unknown.indexOf(key) + 1})`;
      unknown.push(key);
      return `(${pattern})`;
    };
    const source = tidy(this.#replaced(shown)).replace(TOKEN, (token, id, address, time) => {
      if (id) {
        const key = id.slice(0, SHORT_ID);
        return `${this.#real.get(key) ?? learn(key, `${id[0]}\\w{${SHORT_ID - 1}}`)}\\w{${id.length - SHORT_ID}}`;
      }
      if (address) return this.#real.has(address) ? ADDRESS : learn(address, ADDRESS);
      if (time) return `(?:${TIME})`;
      if (token === "…\n") return "(?:.*\n)*?";
      if (token === "…") return ".*";
      return /^[ \t]/.test(token) ? "[ \t]+" : token.replace(/[\\^$.*+?()[\]{}|]/, "\\$&");
    });
    const match = new RegExp(`^${source}$`).exec(tidy(printed));
    if (match) for (const [index, key] of unknown.entries()) this.#real.set(key, match[index + 1]);
    return match !== null;
  }

  #replaced(text) {
    return this.replacements.reduce((result, [from, to]) => result.replaceAll(from, () => to), text);
  }
}
