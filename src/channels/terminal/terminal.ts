import { printable } from "../../base/printable.js";
import type { Channel, Delivery } from "../../delivery/channel.js";
import { bannerFor } from "../../formats/chatdev/banner.js";
import { addressKey } from "../../people/roster.js";
import type { AnswerResult, Question } from "../../questions/types.js";
import { Conversation, type Desk } from "./conversation.js";
import { type Keyboard, Lines, type TerminalStreams } from "./keyboard.js";
import { hasKeys, Keys } from "./keys.js";
import { renderQuestion } from "./render.js";

/** Puts questions to whoever is at a terminal, or reads their replies from a pipe, one question at a time. */
export class Terminal {
  private readonly keyboard: Keyboard;
  private turn: Promise<unknown> = Promise.resolve();

  /** ChatDev's banner goes to `bannerOutput`, where scripts written for ChatDev look for it. */
  constructor(
    private readonly streams: TerminalStreams,
    private readonly bannerOutput: NodeJS.WritableStream = streams.output,
  ) {
    this.keyboard = hasKeys(streams) ? new Keys(streams) : new Lines(streams);
  }

  get isInteractive(): boolean {
    return this.keyboard.isInteractive;
  }

  /** Undefined when the person left, input ended or the signal aborted, all of which leave the question open. */
  put(question: Question, desk: Desk, signal: AbortSignal): Promise<AnswerResult | undefined> {
    const result = this.turn.then(() => (signal.aborted ? undefined : this.converse(question, desk, signal)));
    this.turn = result.catch(() => {});
    return result;
  }

  say(text: string): void {
    this.streams.output.write(`${printable(text)}\n`);
  }

  private async converse(question: Question, desk: Desk, signal: AbortSignal): Promise<AnswerResult | undefined> {
    const { isInteractive } = this;
    await this.keyboard.forgetTypedAhead();
    const banner = isInteractive ? undefined : bannerFor(question);
    if (banner) this.bannerOutput.write(printable(banner));
    else this.say(`\n${renderQuestion(question)}`);
    const ask = async (prompt: string): Promise<string | undefined> => {
      const line = await this.keyboard.line(printable(prompt), signal);
      if (line === undefined && isInteractive) this.say("");
      return line;
    };
    const forgetTypedAhead = async (): Promise<void> => this.keyboard.forgetTypedAhead();
    return new Conversation(question, desk, {
      isInteractive,
      ask,
      forgetTypedAhead,
      say: (text) => this.say(text),
    }).hold();
  }
}

export interface TerminalChannelOptions extends Partial<TerminalStreams> {
  /** Who is at the terminal. Questions addressed to others are not shown. */
  person: string;
}

/** A channel that asks in this process's terminal. When input ends, the question stays open. */
export function terminalChannel({
  person,
  input = process.stdin,
  output = process.stderr,
}: TerminalChannelOptions): Channel {
  const terminal = new Terminal({ input, output });
  return {
    name: "terminal",
    blocking: true,
    async deliver({ question, person: addressee, recipient, signal, answer }: Delivery): Promise<void> {
      const isTheirAddress = Object.values(recipient?.contacts ?? {}).some(
        (own) => addressKey(own) === addressKey(person),
      );
      if (addressee !== null && addressee !== person && !isTheirAddress) return;
      const result = await terminal.put(
        question,
        { person: addressee ?? person, answer: (reply) => answer({ ...reply, by: person }) },
        signal,
      );
      if (!result && !signal.aborted) terminal.say(`Still open. To answer it later: handraise answer ${question.id}`);
    },
  };
}
