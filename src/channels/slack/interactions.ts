import { endsWithin } from "../../base/clock.js";
import { messageOf } from "../../base/errors.js";
import { sha256 } from "../../base/hash.js";
import type { ChannelHost } from "../../delivery/channel.js";
import type { Question } from "../../questions/types.js";
import { confirmationOf } from "../shared/confirmation.js";
import { formOf, isObjection } from "../shared/form-fields.js";
import { describeGranted } from "../shared/grant-field.js";
import { describeAnswer, describeSettlement, isRefusal, NOT_SAVED, newerVersionIn } from "../shared/wording.js";
import { CHOOSE, OFFER_GRANT, OPEN_DIALOG, readReference } from "./cards.js";
import { answerFrom, COMMENT, DIALOG, dialogFor, grantFrom, messageView } from "./dialog.js";
import type { Payload } from "./payload.js";
import { type SlackApi, slackSaid } from "./slack-api.js";
import { identify } from "./slack-people.js";
import { fit } from "./text.js";
import { logFailure, Threads } from "./threads.js";

/** Slack shows an error unless it is acknowledged within three seconds. */
const ACKNOWLEDGE_WITHIN_MS = 2500;
/** A click may open a dialog for three seconds, and Slack never sends it again. */
const TOO_SLOW = "The dialog took too long to open, and nothing was decided. Please press the button again.";

/** Handles clicks and dialogs, and passes messages to `Threads`. */
export class Interactions {
  private readonly threads: Threads;

  constructor(
    private readonly api: SlackApi,
    private readonly host: ChannelHost,
  ) {
    this.threads = new Threads(api, host);
  }

  /** Resolves to the body of the acknowledgement. It rejects where Slack should send the payload again. */
  async receive(payload: Payload): Promise<object | undefined> {
    if (payload.type === "url_verification") return { challenge: payload.challenge };
    if (payload.type === "view_submission") return this.submit(payload);
    if (payload.type === "event_callback")
      await (["message_changed", "message_deleted"].includes(payload.event?.subtype ?? "")
        ? this.threads.noteEdit(payload)
        : this.threads.storeReply(payload));
    if (payload.type === "block_actions") await endsWithin(this.click(payload), ACKNOWLEDGE_WITHIN_MS);
    return undefined;
  }

  /** The card changes only when the outbox closes it, which is after the decision is stored. */
  private async click({ user, channel, actions: [action] = [], trigger_id = "" }: Payload): Promise<void> {
    if (!user || !channel || !action?.value) return;
    const positionAfter = (prefix: string): number | undefined =>
      action.action_id.startsWith(prefix) ? Number(action.action_id.slice(prefix.length)) : undefined;
    const pressed = { chosen: positionAfter(CHOOSE), grant: positionAfter(OFFER_GRANT) };
    if (pressed.chosen === undefined && pressed.grant === undefined && action.action_id !== OPEN_DIALOG) return;
    const text = await this.choose(user.id, action.value, pressed, `${user.id}:${action.action_ts}`, trigger_id).catch(
      (error: unknown) => this.explain(error),
    );
    if (text === undefined) return;
    // Sent directly, not as a job: the failure being reported may be that of the store.
    await this.threads
      .say({ channel: channel.id, user: user.id, text, privately: true })
      .catch((error) => logFailure(this.host, error));
  }

  /** Gives what to tell the person, if the card does not say it. */
  private async choose(
    user: string,
    reference: string,
    { chosen, grant }: { chosen?: number; grant?: number },
    clickId: string,
    trigger: string,
  ): Promise<string | undefined> {
    const { id, version } = readReference(reference);
    const by = await identify(this.api, this.host, user, id);
    const question = await this.host.question(id);
    const openDialog = async (shown: Question, notice?: string): Promise<undefined> => {
      const preset = grant
        ? { grant, chosen: shown.choices.findIndex(({ means }) => means === "approve") }
        : { chosen };
      const view = dialogFor(shown, this.host.publicUrl, { person: by, since: version, ...preset, notice });
      await this.api.call((client) => client.views.open({ trigger_id: trigger, view }));
    };
    const outcome = chosen === undefined ? undefined : question.outcomes[chosen];
    const needsWords = question.choices[chosen ?? -1]?.means === "revise";
    if (outcome === undefined || needsWords || (question.form && !isObjection(question, outcome))) {
      await this.host.questionFor(id, by).catch(async (error: unknown) => {
        if (isRefusal(error)) await this.host.recordRefusal(id, by, messageOf(error));
        throw error;
      });
      if (question.status !== "open") return describeSettlement(question);
      return openDialog(question);
    }
    try {
      const result = await this.host.answerOnce(id, clickId, { by, outcome, version });
      return result.isRepeat || result.status === "decided" ? undefined : describeAnswer(result);
    } catch (error) {
      // The card stays as it is, so that the second half of a double click cannot land on a newer one.
      const newer = newerVersionIn(error);
      if (newer) return openDialog(newer, messageOf(error));
      throw error;
    }
  }

  private async submit({ user, view }: Payload): Promise<object | undefined> {
    if (!user || view?.callback_id !== DIALOG) return undefined;
    const { id, version } = readReference(view.private_metadata);
    const state = view.state.values;
    // An error leaves the dialog open, with all that was typed in it.
    const errorsAt = (errors: Array<[control: string, text: string]>): object => ({
      response_action: "errors",
      errors: Object.fromEntries(errors.map(([control, text]) => [control, fit(text, 500)])),
    });
    const refusal = (error: unknown, question: Question | undefined): object => {
      const atFields = Object.entries(question ? formOf(question).problemsIn(error) : {});
      return errorsAt(atFields.length > 0 ? atFields : [[COMMENT, this.explain(error)]]);
    };
    const saving = (async (): Promise<object> => {
      let by: string | undefined;
      let question: Question | undefined;
      try {
        by = await identify(this.api, this.host, user.id, id);
        question = await this.host.question(id);
        const given = answerFrom(question, state);
        const granted = grantFrom(question, given.outcome, state);
        const answer = { ...given, grant: granted?.grant, version };
        // A dialog that is changed and sent again is no repeat.
        const submission = `${view.id}:${sha256(JSON.stringify(answer)).slice(0, 16)}`;
        const confirmation = confirmationOf(answer);
        const checkComment = !view.blocks?.some(({ block_id }) => block_id === confirmation);
        const result = await this.host.answerOnce(id, submission, { ...answer, by, checkComment });
        if (result.status === "unclear" && answer.outcome !== undefined) {
          const notice = `Nothing is decided yet. ${result.reading?.reason} Change your answer, or confirm it.`;
          const again = { person: by, since: version, state, notice, confirmation };
          return { response_action: "update", view: dialogFor(result.question, this.host.publicUrl, again) };
        }
        return { response_action: "update", view: messageView(describeAnswer(result) + describeGranted(granted)) };
      } catch (error) {
        const newer = newerVersionIn(error);
        if (!newer) return refusal(error, question);
        const again = { person: by, since: version, state, notice: messageOf(error) };
        return { response_action: "update", view: dialogFor(newer, this.host.publicUrl, again) };
      }
    })();
    return (await endsWithin(saving, ACKNOWLEDGE_WITHIN_MS))
      ? saving
      : errorsAt([[COMMENT, "This is not saved yet. Press Send again to see whether it went through."]]);
  }

  private explain(error: unknown): string {
    if (isRefusal(error)) return messageOf(error);
    logFailure(this.host, error);
    return slackSaid(error, "expired_trigger_id") ? TOO_SLOW : NOT_SAVED;
  }
}
