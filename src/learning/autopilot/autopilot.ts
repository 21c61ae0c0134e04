import { HandraiseError, messageOf } from "../../base/errors.js";
import type { Json } from "../../base/values.js";
import type { Embedder } from "../../models/types.js";
import type { QuestionChange } from "../../questions/change.js";
import type { Notes } from "../../questions/notes.js";
import type { StoredQuestion } from "../../questions/stored-question.js";
import type { Transaction } from "../../store/contract.js";
import type { Foundation } from "../../store/foundation.js";
import { addReview, appendCase, appendVerdict, loadKind, loadMode, type NewCase } from "./case-table.js";
import { ceilingOf, checkCeilings } from "./ceilings.js";
import { featuresOf, type QuestionText } from "./features.js";
import { packEmbedding, packFeatures } from "./packing.js";
import { EDITED, textOf, textToEmbed } from "./question-text.js";
import { Replica } from "./replica.js";

const EMBEDDING_TIME_LIMIT_MS = 30_000;
const KINDS_IN_MEMORY = 100;
const PRECEDENTS_SHOWN = 3;

/** Decides new questions where it may, and records settled ones. */
export class Autopilot {
  private readonly replicas = new Map<string, Replica>();

  constructor(
    private readonly foundation: Foundation,
    private readonly embedder: Embedder | undefined,
  ) {}

  /** Called before the question is stored. It adds its forecast to `question.asked.notes`. */
  async consider(question: StoredQuestion): Promise<{ outcome: string; evidence: Json } | undefined> {
    const { asked } = question;
    const shown = textOf(question);
    if (!asked.autopilot || !shown) return undefined;
    const { kind, autopilot } = asked;
    if (kind === undefined) {
      throw new HandraiseError("invalid_question", 'autopilot needs a kind to learn about, such as "refund".');
    }
    checkCeilings(
      autopilot,
      asked.choices.map(({ name }) => name),
    );
    const mode = await loadMode(this.foundation.store, kind);
    if (mode === "off") return undefined;

    const notes: Notes["autopilot"] = { embedder: this.embedder?.name ?? "" };
    asked.notes = { ...asked.notes, autopilot: notes };
    const embedding = await this.embed(shown, kind);
    if (this.embedder && !embedding) return undefined;
    const replica = await this.replicaOf(kind);
    const predictor = replica?.predictor;
    const features = featuresOf(shown);
    // A request for changes is of no use without a person to say which.
    const allowed = (label: string): boolean =>
      asked.choices.some(({ name, means }) => name === label && means !== "revise");
    const {
      forecast,
      operatingPoint,
      auditShare = 1,
    } = predictor?.predict({ features, embedding }, allowed, autopilot) ?? {};
    if (forecast) Object.assign(notes, { forecast, generation: replica?.options.generation });

    if (
      !predictor ||
      !forecast ||
      !operatingPoint ||
      mode === "shadow" ||
      autopilot.shadow ||
      Math.random() < auditShare
    ) {
      if (embedding) notes.embedding = packEmbedding(embedding).toString("base64");
      return undefined;
    }
    const evidence = {
      risk: forecast.risk,
      estimatedError: operatingPoint.estimatedError,
      errorBound: operatingPoint.errorBound,
      maxError: ceilingOf(autopilot, forecast.label),
      learnedFrom: predictor.classifier.size,
      checked: operatingPoint.checked,
      precedents: predictor.classifier.precedents(features, forecast.label, PRECEDENTS_SHOWN),
    };
    return { outcome: forecast.label, evidence };
  }

  observe(tx: Transaction, { type, question }: QuestionChange): Promise<void> | undefined {
    return type === "settled" && question.asked.autopilot ? this.record(tx, question) : undefined;
  }

  /** A verdict on one of its decisions is a case, so every process has it by its next question. `before` is the verdict that it replaces. */
  async countVerdict(
    tx: Transaction,
    { id, asked }: StoredQuestion,
    isRight: boolean,
    before: boolean | undefined,
  ): Promise<void> {
    const generation = asked.notes?.autopilot?.generation;
    if (asked.kind === undefined || generation === undefined) return;
    addReview(tx, asked.kind, generation, Number(before === undefined), Number(!isRight) - Number(before === false));
    const at = this.foundation.clock.now();
    await appendVerdict(tx, { kind: asked.kind, question_id: id, at, verdict: isRight ? "right" : "wrong" });
  }

  /** Only a person's decision is learned from. Autopilot's own are only counted, and a default or an expiry is ignored. */
  private async record(tx: Transaction, question: StoredQuestion): Promise<void> {
    const { kind, autopilot, notes: allNotes } = question.asked;
    const notes = allNotes?.autopilot;
    const { decision } = question.progress;
    if (!notes || !autopilot || kind === undefined || !decision || decision.outcome === null) return;
    // A forecast from before a reset was another classifier's, and is no evidence for this one.
    const isStale = notes.forecast !== undefined && notes.generation !== (await loadKind(tx, kind))?.generation;
    const added: NewCase = {
      kind,
      questionId: question.id,
      at: this.foundation.clock.now(),
      ceilings: autopilot,
      shadow: autopilot.shadow === true,
      embedder: notes.embedder,
      forecast: isStale ? undefined : notes.forecast,
    };
    if (decision.source === "autopilot") return appendCase(tx, added);
    const shown = decision.source === "person" ? textOf(question) : undefined;
    if (!shown) return;
    const example = {
      label: decision.edited === null ? decision.outcome : EDITED,
      features: packFeatures(featuresOf(shown)),
      embedding: notes.embedding === undefined ? null : Buffer.from(notes.embedding, "base64"),
    };
    await appendCase(tx, { ...added, example });
  }

  private async embed(shown: QuestionText, kind: string): Promise<Float32Array | undefined> {
    if (!this.embedder) return undefined;
    try {
      return (await this.embedder.embed([textToEmbed(shown)], AbortSignal.timeout(EMBEDDING_TIME_LIMIT_MS)))[0];
    } catch (error) {
      this.foundation.log.warn({ kind }, `Autopilot left a question to a person: ${messageOf(error)}`);
      return undefined;
    }
  }

  private async replicaOf(kind: string): Promise<Replica | undefined> {
    const { store, log } = this.foundation;
    const row = await loadKind(store, kind);
    if (!row) return undefined;
    const known = this.replicas.get(kind);
    const replica =
      known && known.options.generation >= row.generation
        ? known
        : new Replica(this.foundation, {
            kind,
            generation: row.generation,
            embedder: this.embedder?.name ?? "",
            learns: true,
          });
    // A Map keeps its order, so the kind that was used longest ago is first.
    this.replicas.delete(kind);
    this.replicas.set(kind, replica);
    const [oldest = kind] = this.replicas.keys();
    if (this.replicas.size > KINDS_IN_MEMORY) this.replicas.delete(oldest);

    const before = replica.steppedBackAt;
    await replica.catchUp(row.cases);
    if (replica === known && replica.steppedBackAt !== before) {
      log.warn(
        { kind },
        `Autopilot stepped back from "${kind}": people now decide it differently, or marked a decision wrong.`,
      );
    }
    return replica;
  }
}
