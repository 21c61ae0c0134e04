import { TermIndex } from "./term-index.js";

export const WRONG = 0;
export const RIGHT = 1;
export const UNJUDGED = 2;

/** Every piece of work, numbered in the order it was added. It is kept by column, as a ranking reads them straight through. */
export class WorkLog {
  readonly person: number[] = [];
  readonly topic: number[] = [];
  readonly verdict: number[] = [];
  readonly at: number[] = [];
  readonly texts = new TermIndex();

  get size(): number {
    return this.at.length;
  }

  /** Gives its number, under which its text is indexed later. */
  add(person: number, topic: number, verdict: number, at: number): number {
    this.person.push(person);
    this.topic.push(topic);
    this.verdict.push(verdict);
    this.at.push(at);
    return this.texts.reserve();
  }
}
