/** Give one of `subject`, `question` and `run`. */
export interface EraseRequest {
  /** As it was given in `subjects`. */
  subject?: string;
  question?: string;
  run?: string;
  /** Only says what it would do. */
  dryRun?: boolean;
  /** Rewrites a SQLite file however large it is, while all writers wait. Not for a named tenant. */
  vacuum?: boolean;
  by?: string;
  /** For the record, such as the number of the request. It is kept, so it should not name the subject. */
  reason?: string;
}

export interface Erasure {
  dryRun: boolean;
  /** Their ids. A run is erased whole, with its children and all their questions, even if they have been pruned. */
  questions: string[];
  runs: string[];
  /** How many of those were still open, or under way. */
  withdrawn: number;
  cancelled: number;
  /** How many rows were deleted or emptied, by table. */
  rows: Record<string, number>;
  /** The runs' folders of files. */
  workspaces: string[];
  /** Where the data may still be, in words. */
  unreached: string[];
}
