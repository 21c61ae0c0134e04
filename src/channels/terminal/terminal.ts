import { messageOf } from "../../base/errors.js";
import { printable } from "../../base/printable.js";
import type { Channel, ChannelHost, Delivery, Recipient } from "../../delivery/channel.js";
import { bannerFor } from "../../formats/chatdev/banner.js";
import type { AnswerResult, Question } from "../../questions/types.js";
import { describeAnswer, isInboxOnly, isRefusal } from "../shared/wording.js";
import { type QuestionActions, TerminalConversation } from "./conversation.js";
import { type Input, LineInput, type TerminalStreams } from "./input.js";
import { renderQuestion } from "./render.js";
import { isTty, TtyInput } from "./tty-input.js";

/** Puts questions to whoever is at a terminal, or reads their replies from a pipe, one question at a time. */
export class Terminal {
  private readonly input: Input;
  private queue: Promise<unknown> = Promise.resolve();

  /** ChatDev's banner goes to `bannerOutput`, where scripts written for ChatDev look for it. */
  constructor(
    private readonly streams: TerminalStreams,
    private readonly bannerOutput: NodeJS.WritableStream = streams.output,
  ) {
    this.input = isTty(streams) ? new TtyInput(streams) : new LineInput(streams);
  }

  get isInteractive(): boolean {
    return this.input.isInteractive;
  }

  /** Undefined when the person left, input ended or the signal aborted, all of which leave the question open. */
  put(question: Question, actions: QuestionActions, signal: AbortSignal): Promise<AnswerResult | undefined> {
    const result = this.queue.then(() => (signal.aborted ? undefined : this.converse(question, actions, signal)));
    this.queue = result.catch(() => {});
    return result;
  }

  say(text: string): void {
    this.streams.output.write(`${printable(text)}\n`);
  }

  private async converse(
    question: Question,
    actions: QuestionActions,
    signal: AbortSignal,
  ): Promise<AnswerResult | undefined> {
    const { isInteractive } = this;
    await this.input.discardTypedAhead();
    const banner = isInteractive ? undefined : bannerFor(question);
    if (banner) this.bannerOutput.write(printable(banner));
    else this.say(`\n${renderQuestion(question)}`);
    if (isInboxOnly(question)) {
      this.say(`Question ${question.id} needs a recent sign-in. Answer it in the inbox.`);
      return undefined;
    }
    const ask = async (prompt: string): Promise<string | undefined> => {
      const line = await this.input.line(printable(prompt), signal);
      if (line === undefined && isInteractive) this.say("");
      return line;
    };
    const discardTypedAhead = async (): Promise<void> => this.input.discardTypedAhead();
    return new TerminalConversation(question, actions, {
      isInteractive,
      ask,
      discardTypedAhead,
      say: (text) => this.say(text),
    }).run();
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
  let host: ChannelHost | undefined;
  /** `person` may be a contact address, and a delivery is addressed to an id. */
  const isAtTerminal = async (recipient: Recipient | null): Promise<boolean> => {
    const owners = await Promise.all(
      Object.keys(recipient?.contacts ?? {}).map((type) => host?.findPerson(type, person)),
    );
    return owners.some((owner) => owner && owner.id === recipient?.id);
  };
  return {
    name: "terminal",
    blocking: true,
    attach(given: ChannelHost): void {
      host = given;
    },
    async deliver({ question, person: addressee, recipient, signal, answer }: Delivery): Promise<void> {
      if (addressee !== null && addressee !== person && !(await isAtTerminal(recipient))) return;
      const actions: QuestionActions = {
        person: addressee ?? person,
        answer: (reply) => answer({ ...reply, by: person }),
      };
      try {
        const result = await terminal.put(question, actions, signal);
        if (result?.status === "recorded") terminal.say(describeAnswer(result));
        if (!result && !signal.aborted && !isInboxOnly(question))
          terminal.say(`Still open. To answer it later: handraise answer ${question.id}`);
      } catch (error) {
        // Delivering again would only put the same question to someone who cannot answer it.
        if (!isRefusal(error)) throw error;
        terminal.say(messageOf(error));
      }
    },
  };
}
