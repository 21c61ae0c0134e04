import { html, raw } from "hono/html";
import { sha256 } from "../../base/hash.js";
import { labelOf } from "../../base/label.js";
import { printable } from "../../base/printable.js";
import { type Briefing, briefing, listFiles, type Remark } from "../../questions/briefing.js";
import type { Question } from "../../questions/types.js";
import { type FormField, formOf } from "../shared/form-fields.js";
import { grantField } from "../shared/grant-field.js";
import { describeSettlement } from "../shared/wording.js";
import { drawContent } from "./page-content.js";
import type { Html } from "./templates.js";

/** Whose link it is, and the question's address in the inbox. */
export interface Visitor {
  by: string;
  inbox: string | null;
}

/** A form that was sent, and is shown again. */
interface Again {
  problem?: string;
  entered?: URLSearchParams;
  confirmation?: string;
  /** A sentence for each field at fault. */
  problems?: Record<string, string>;
}

const STYLE = `:root{color-scheme:light dark}*{box-sizing:border-box}
body{font:17px/1.5 system-ui,sans-serif;max-width:42rem;margin:0 auto;padding:1rem;overflow-wrap:anywhere}
h1{font-size:1.3rem;white-space:pre-wrap}pre{white-space:pre-wrap;font-size:.9rem}
.content,pre,.notice{background:#8882;padding:.75rem;border-radius:.5rem}.notice{border-left:.3rem solid #1d4ed8;font-weight:600}
article{border-left:.3rem solid #888;padding-left:.75rem}article p{white-space:pre-wrap}.new{border-color:#d97706}
h2{font-size:1.1rem}.prose{unicode-bidi:plaintext;white-space:pre-wrap}a{color:light-dark(#1d4ed8,#93c5fd)}
.content>:first-child,dl,ol{margin-top:0}.content>:last-child,dl,ol{margin-bottom:0}ol{padding-left:1.5rem}
dt{font-size:.85rem;font-weight:600}dd{margin:0 0 .5rem}dd>dl,blockquote{margin-left:0;border-left:2px solid #888;padding-left:.6rem}
.marked{padding:0}.marked>li{display:flex;gap:.5rem}.marked>li>span{flex:none}.marked>li>div{min-width:0}.marked p{margin:0}
.scroll{overflow-x:auto}table{border-collapse:collapse;overflow-wrap:normal}th,td{border:1px solid #888;padding:.25rem .5rem;text-align:start}
summary{font-weight:600;padding:.5rem 0}.option small{display:block}
fieldset{border:0;margin:1rem 0;padding:0;min-width:0}legend,.label{display:block;font-weight:600;margin-top:1rem}
.option{display:block;border:1px solid #888;border-radius:.5rem;padding:.75rem;margin:.5rem 0}
.problem{display:block;color:light-dark(#b91c1c,#fca5a5)}
textarea,select,.label+input,button{font:inherit;width:100%;padding:.75rem;border-radius:.5rem;border:1px solid #888}
button{margin-top:1rem;background:#1d4ed8;color:#fff;border:0;font-weight:600}`;

const HEADERS = {
  "content-type": "text/html; charset=utf-8",
  "content-security-policy": `default-src 'none'; style-src 'sha256-${sha256(STYLE, "base64")}'; form-action 'self'; frame-ancestors 'none'; base-uri 'none'`,
  "referrer-policy": "no-referrer",
  "cache-control": "no-store",
  "x-content-type-options": "nosniff",
  "x-robots-tag": "noindex",
};
/** A number is text, because a number input turns "12,5" into 125. */
const INPUT_TYPES: Record<string, string> = {
  number: "text",
  date: "date",
  time: "time",
  "date-time": "datetime-local",
};

export function pageResponse(status: number, body: Html, method: string): Response {
  return new Response(method === "HEAD" ? null : String(frame(body)), { status, headers: HEADERS });
}

function frame(body: Html): Html {
  return html`<!doctype html><html lang="en"><head><meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1"><title>Your answer</title>
<style>${raw(STYLE)}</style></head><body><main>${body}</main></body></html>`;
}

export function errorPage(message: string): Html {
  return html`<h1>This cannot be answered here</h1><p>${message}</p>`;
}

/** The result goes above the content, where a phone's screen shows it without scrolling. */
export function resultPage(result: string, question: Question, { inbox }: Visitor): Html {
  return html`<p class="notice" role="status">${printable(result)}</p>${shown(briefing(question))}${inboxLink(inbox)}`;
}

/** `problem` says why what was `entered` is shown again. */
export function questionPage(question: Question, visitor: Visitor, again: Again = {}): Html {
  const { problem, entered } = again;
  const notice = problem && html`<p class="notice" role="alert">${problem}</p>`;
  if (question.status !== "open" && !notice) return resultPage(describeSettlement(question), question, visitor);
  const brief = briefing(question, { person: visitor.by, since: entered && Number(entered.get("version")) });
  const rest =
    question.status === "open" &&
    html`${brief.facts.map(({ text }) => html`<p>${text}</p>`)}${answerForm(question, visitor, again)}`;
  return html`${notice}${shown(brief)}${rest}${inboxLink(visitor.inbox)}`;
}

function inboxLink(url: string | null): Html {
  return html`${url && html`<p><a href="${url}">Open in the inbox</a>, for files, edits and the history.</p>`}`;
}

function shown({ message, content, remarks }: Briefing): Html {
  return html`<h1 dir="auto">${message}</h1>${content && drawContent(content)}
${remarks.length > 0 && html`<h2>Said so far</h2>`}${remarks.map(remark)}`;
}

function remark({ heading, text, edited, data, attachments, isNew }: Remark): Html {
  return html`<article class="${isNew && "new"}"><b>${isNew && "New: "}${heading}</b>${text && html`<p class="prose">${text}</p>`}
${edited && html`<p>Changed the content to:</p>${drawContent(edited)}`}${data && html`<p>Filled in:</p>${drawContent(data)}`}
${attachments.length > 0 && html`<p>Attached, in the inbox: ${listFiles(attachments)}</p>`}</article>`;
}

function answerForm(question: Question, { by }: Visitor, { entered, confirmation, problems = {} }: Again): Html {
  const { choices, form, answers, freeText, version } = question;
  const vote = answers.find((answer) => answer.by === by && answer.counted);
  const isReply = choices.length === 0 && !form;
  const options = choices.map(({ name, description }) =>
    radio("outcome", name, entered?.get("outcome") === name, labelOf(name), description, !freeText),
  );
  const confirm = html`<label class="option"><input type="checkbox" name="confirm" required> This is my answer</label>`;
  const textLabel = isReply ? "Reply" : freeText && !form ? "Or reply in your own words" : "Comment (optional)";
  return html`${vote && html`<p class="notice">Your answer is recorded${vote.outcome && ` as "${vote.outcome}"`}. Sending again replaces it.</p>`}
<form method="post"><input type="hidden" name="version" value="${version}">
${confirmation && html`<input type="hidden" name="confirmation" value="${confirmation}">`}
${options.length > 0 && html`<fieldset><legend>Decision</legend>${options}</fieldset>`}${grantOptions(question, entered)}
${formOf(question).fields.map((field) => control(field, entered?.getAll(field.id) ?? field.initial, problems[field.id]))}
<label class="label" for="text">${textLabel}</label>
<textarea id="text" name="text" rows="4" ${isReply && "required"}>\n${entered?.get("text")}</textarea>
${options.length === 0 && !isReply && confirm}<button>${confirmation ? "Confirm and send" : "Send"} as ${by}</button></form>`;
}

function grantOptions(question: Question, entered: URLSearchParams | undefined): Html | undefined {
  const field = grantField(question);
  if (!field) return undefined;
  const picked = Number(entered?.get(field.id) ?? 0);
  const options = field.options.map(({ label }, index) =>
    radio(field.id, String(index), index === picked, label, field.offered[index - 1]?.description),
  );
  return html`<details ${picked > 0 && "open"}><summary>${field.label}</summary>${options}</details>`;
}

function radio(
  name: string,
  value: string,
  isPicked: boolean,
  label: string,
  hint?: string | null,
  required = false,
): Html {
  return html`<label class="option"><input type="radio" name="${name}" value="${value}" ${required && "required"}
${isPicked && "checked"}> ${label}${hint && html`<small>${printable(hint)}</small>`}</label>`;
}

function control({ id, label, hint, kind, required, options }: FormField, values: string[], problem?: string): Html {
  const title = html`${printable(label)}${required && " *"}${hint && html`<br><small>${printable(hint)}</small>`}
${problem && html`<small class="problem">${printable(problem)}</small>`}`;
  const named = html`id="${id}" name="${id}" aria-invalid="${String(problem !== undefined)}"`;
  const isPicked = (index: number): boolean => values.includes(String(index));
  if (kind === "choices") {
    const boxes = options.map(
      (option, index) => html`<label class="option"><input type="checkbox" name="${id}" value="${index}"
${isPicked(index) && "checked"}> ${printable(option.label)}</label>`,
    );
    return html`<fieldset><legend>${title}</legend>${boxes}</fieldset>`;
  }
  const items = options.map(
    (option, index) =>
      html`<option value="${index}" ${isPicked(index) && "selected"}>${printable(option.label)}</option>`,
  );
  const type = INPUT_TYPES[kind];
  const input =
    kind === "choice"
      ? html`<select ${named}><option value=""></option>${items}</select>`
      : type
        ? html`<input type="${type}" ${named} value="${forPicker(kind, values[0])}">`
        : html`<textarea ${named} rows="2">\n${values[0]}</textarea>`;
  return html`<label class="label" for="${id}">${title}</label>${input}`;
}

/** The browser's pickers show nothing for a time that names its zone. */
function forPicker(kind: FormField["kind"], value = ""): string {
  const hasZone = /(Z|[+-]\d\d:\d\d)$/.test(value);
  if (!hasZone || (kind !== "time" && kind !== "date-time")) return value;
  const utc = new Date(kind === "time" ? `1970-01-01T${value}` : value).toJSON() ?? "";
  return utc.slice(kind === "time" ? 11 : 0, 19);
}
