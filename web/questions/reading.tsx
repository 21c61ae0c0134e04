import { useQuery } from "@tanstack/react-query";
import type { ReactNode } from "react";
import { post } from "../base/api.js";
import { useSettled } from "../base/hooks.js";
import type { Question, Reading } from "../base/records.js";
import { labelOf } from "../base/words.js";
import { Badge } from "../ui/bits.js";
import { choiceOf, toneOf } from "./wording.js";

/** A reading may cost a call to a model, so it waits for a pause, and is made once for each text. */
const PAUSE_MS = 400;

export interface LiveReading {
  /** Only ever that of the text as it is now. */
  reading: Reading | undefined;
  error: Error | null;
}

export function useReading(id: string, text: string): LiveReading {
  const isAtRest = useSettled(text, PAUSE_MS) === text;
  const { data, error } = useQuery({
    queryKey: ["reading", id, text],
    staleTime: Number.POSITIVE_INFINITY,
    queryFn: () => post<Reading>(`questions/${id}/preview`, { text }),
    enabled: isAtRest && text !== "",
  });
  return { reading: data, error };
}

export function ReadingLine({ question, reading, error }: LiveReading & { question: Question }): ReactNode {
  if (error) return "This could not be read just now. Choose an outcome, and it goes along as a comment.";
  if (!reading) return "Reading…";
  if (reading.outcome === null) return `${reading.reason} Choose an outcome, and it goes along as a comment.`;
  return (
    <>
      Reads as <Badge tone={toneOf(choiceOf(question, reading.outcome))}>{labelOf(reading.outcome)}</Badge>
      <span className="for-keyboard"> Ctrl/⌘ + Enter sends it that way.</span>
    </>
  );
}
