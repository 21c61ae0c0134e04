import { HandraiseError, isHandraiseError, messageOf } from "../../base/errors.js";
import { parseExactJson } from "../../base/exact-json.js";
import { printable } from "../../base/printable.js";
import { toText } from "../../base/values.js";
import { newsOn, shownValue } from "../../questions/briefing.js";
import { EMPTY_EDIT } from "../../questions/edits.js";
import { remarkText } from "../../questions/remark-text.js";
import type { AnswerInput, AnswerResult, Question } from "../../questions/types.js";
import { readWithoutModel } from "../../replies/built-in-reader.js";
import { whyNoGrant } from "../../rules/grants/offers.js";
import { formOf } from "../shared/form-fields.js";
import { newerVersionIn } from "../shared/wording.js";
import { editText } from "./editor.js";
import { askForm } from "./form-fields.js";
import { askGrant } from "./grant.js";
import { quoted, renderChoices, renderContent } from "./render.js";

export type Reply = Omit<AnswerInput, "by" | "channel">;

/** What can be done with the question. Those that are absent are not offered. */
export interface QuestionActions {
  /** Who is answering. */
  person: string;
  answer(reply: Reply): Promise<AnswerResult>;
  reveal?(): Promise<Question>;
  /** Gives the question once the asker has replied, or is taking too long to. */
  askBack?(text: string): Promise<Question>;
}

export interface Screen {
  readonly isInteractive: boolean;
  say(text: string): void;
  discardTypedAhead(): Promise<void>;
  /** Undefined when input has ended or the question needs no more. */
  ask(prompt: string): Promise<string | undefined>;
}

/** One person's answering of one question, line by line. Enter alone chooses nothing unless the author set a default. */
export class TerminalConversation {
  private edited: unknown;
  private comment: string | undefined;
  /** An edit that did not parse, kept so that the next `/edit` goes on from it. */
  private unparsed: string | undefined;

  constructor(
    private question: Question,
    private readonly actions: QuestionActions,
    private readonly screen: Screen,
  ) {}

  /** Undefined when the person left, or input ended, without an answer that counted. */
  async run(): Promise<AnswerResult | undefined> {
    const { screen } = this;
    if (screen.isInteractive) screen.say(this.help());
    for (;;) {
      try {
        const reply = await this.nextReply();
        if (!reply) return undefined;
        const result = await this.send({ ...reply, edited: this.edited, checkComment: true });
        if (!result) return undefined;
        if (result.reading && result.reading.by !== "exact") screen.say(result.reading.reason);
        if (result.status !== "unclear") return result;
        this.showNews(result.question);
        screen.say(`Your reply is kept, and nothing is decided. Choose one:\n${renderChoices(this.question)}`);
      } catch (error) {
        const canGoOn = ["invalid_answer", "too_large", "aborted", "invalid_input"];
        if (!isHandraiseError(error) || !canGoOn.includes(error.code)) throw error;
        screen.say(printable(Object.values(formOf(this.question).problemsIn(error)).join("\n")) || error.message);
      }
    }
  }

  /** Where the outcome turns out to need words, such as a result that the person supplies, it asks for them. */
  private async send(reply: Reply): Promise<AnswerResult | undefined> {
    try {
      const result = await this.actions.answer({ ...reply, version: this.question.version });
      if (result.status !== "unclear" || reply.outcome === undefined) return result;
      this.screen.say(result.reading?.reason ?? "");
      // The comment would otherwise go with the next choice too, and the person has no way to take it back.
      this.comment = undefined;
      return this.sendIfConfirmed({ ...reply, checkComment: false });
    } catch (error) {
      const newer = newerVersionIn(error);
      if (newer) return this.askAgain(reply, newer, messageOf(error));
      const { field, outcome } = (isHandraiseError(error, "invalid_answer") && error.details) || {};
      if (field !== "text" || typeof outcome !== "string") throw error;
      const text = await this.screen.ask(`Your text for "${outcome}": `);
      return text === undefined ? undefined : this.send({ ...reply, outcome, text });
    }
  }

  /** Shows what is new, and sends the same reply again only if the person confirms it. */
  private async askAgain(reply: Reply, newer: Question, why: string): Promise<AnswerResult | undefined> {
    const { screen } = this;
    screen.say(why);
    this.showNews(newer);
    return this.sendIfConfirmed(reply);
  }

  /** Piped input never confirms: its next line was written before the warning. */
  private async sendIfConfirmed(reply: Reply): Promise<AnswerResult | undefined> {
    const { screen } = this;
    if (!screen.isInteractive) return undefined;
    await screen.discardTypedAhead();
    const line = await screen.ask("Send the same answer all the same? Type yes, or press Enter to answer anew: ");
    if (line === undefined) return undefined;
    if (/^y(es)?$/i.test(line.trim())) return this.send(reply);
    throw new HandraiseError("aborted", `Nothing is decided.\n${renderChoices(this.question)}`.trim());
  }

  /** Shows what has been said since the version on the screen, and so moves on to the latest. */
  private showNews(latest: Question): void {
    const news = newsOn(latest, { person: this.actions.person, since: this.question.version });
    for (const remark of news) this.screen.say(remarkText(remark));
    this.question = { ...this.question, version: latest.version };
  }

  private async nextReply(): Promise<Reply | undefined> {
    const { screen, question } = this;
    const ask = (prompt: string): Promise<string | undefined> => screen.ask(prompt);
    if (question.form && question.outcomes.length === 0) return askForm(question, ask);
    let line = await ask("> ");
    while (line !== undefined && screen.isInteractive && /^\/[a-z]+( |$)/.test(line)) {
      if (line.trim() === "/later") return undefined;
      if (/^\/grant( |$)/.test(line)) {
        const approval = await this.grant(line.slice("/grant".length).trim());
        if (approval) return approval;
      } else await this.runCommand(line);
      line = await ask("> ");
    }
    if (line === undefined) return undefined;
    const { reply, means, isClear } = this.read(line);
    if (means === "revise" && reply.outcome !== undefined && reply.text === undefined) {
      reply.text = await ask("What should change? ");
      if (reply.text === undefined) return undefined;
    }
    if (!question.form || !isClear || means === "reject" || means === "revise") return reply;
    const filled = await askForm(question, ask);
    return filled && { ...reply, ...filled };
  }

  /** The hub reads the text itself. This only sees whether more must be asked, and turns a bare choice into one. */
  private read(line: string): { reply: Reply; means?: string; isClear: boolean } {
    const { choices, message, defaultOutcome, freeText } = this.question;
    const context = { outcomes: choices, message, defaultOutcome: defaultOutcome ?? undefined };
    const { outcome } = readWithoutModel(line, context);
    const position = choices.findIndex(({ name }) => name === outcome);
    const choice = choices[position];
    const isBare = choice && [choice.name.toLowerCase(), String(position + 1)].includes(line.trim().toLowerCase());
    const text = freeText && !this.comment ? choice?.name : this.comment;
    // A comment may hold a condition, so it is read together with a reply that is not a choice.
    const ownWords = this.comment === undefined ? line : `${line}\n${this.comment}`;
    const reply = isBare && this.screen.isInteractive ? { outcome: choice.name, text } : { text: ownWords };
    return { reply, means: choice?.means, isClear: choice !== undefined };
  }

  /** An approval with "and more like this". Undefined where the person goes back. */
  private async grant(named: string): Promise<Reply | undefined> {
    const { question, screen } = this;
    const approvals = question.choices.filter(({ means }) => means === "approve").map(({ name }) => name);
    const outcome = named === "" && approvals.length === 1 ? approvals[0] : approvals.find((name) => name === named);
    const whyNot = whyNoGrant(question);
    if (whyNot || outcome === undefined) {
      screen.say(whyNot ?? `Say how you approve: ${approvals.map((name) => `/grant ${name}`).join(", ")}`);
      return undefined;
    }
    const grant = await askGrant({ ...question, content: this.edited ?? question.content }, screen);
    if (!grant) screen.say(`Nothing is decided.\n${renderChoices(question)}`);
    return grant && { outcome, text: this.comment, grant };
  }

  private async runCommand(line: string): Promise<void> {
    const { actions, screen } = this;
    const [command] = line.split(" ");
    const rest = line.slice(command?.length).trim();
    if (command === "/edit" && this.mayEdit()) return this.edit();
    if (command === "/comment" && rest) {
      this.comment = rest;
      return screen.say("The comment goes with the outcome that you choose next.");
    }
    if (command === "/ask" && rest && actions.askBack) return this.showNews(await actions.askBack(rest));
    if (command !== "/reveal" || !actions.reveal) return screen.say(this.help());
    this.question = { ...this.question, content: (await actions.reveal()).content };
    const content = shownValue(this.question.content, this.question.contentType);
    if (content) screen.say(renderContent(content));
  }

  private async edit(): Promise<void> {
    const current = this.edited ?? this.question.content ?? "";
    const isText = typeof current === "string";
    const saved = await editText(this.unparsed ?? toText(current), isText ? "md" : "json");
    try {
      const edited = isText ? saved : parseExactJson(saved);
      if (edited === null) throw new Error(EMPTY_EDIT);
      this.edited = edited;
      this.unparsed = undefined;
      this.screen.say(`Your version, which goes with the answer that you give next:\n${quoted(this.edited)}`);
    } catch (error) {
      this.unparsed = saved;
      const reason = error instanceof SyntaxError ? `It is not JSON (${error.message}).` : messageOf(error);
      this.screen.say(`The edit is NOT applied. ${reason} /edit opens it again.`);
    }
  }

  /** Several people cannot approve an edit that only one of them has seen. */
  private mayEdit(): boolean {
    const { edit, quorum } = this.question;
    return edit !== false && (quorum?.approvals ?? 1) === 1;
  }

  private help(): string {
    const { question, actions } = this;
    const hasChoices = question.outcomes.length > 0;
    const commands = [
      this.mayEdit() && question.content !== null && "/edit",
      !whyNoGrant(question) && "/grant (approve, and more like this)",
      hasChoices && "/comment TEXT",
      actions.askBack && "/ask TEXT",
      actions.reveal && question.sensitive.length > 0 && "/reveal",
      "/later",
    ];
    const reply = hasChoices ? "Type a number, a name or a reply in your own words." : "Type your reply.";
    return `${reply} Also: ${commands.filter(Boolean).join(", ")}`;
  }
}
