/** What a long operation is doing now. */
export interface Progress {
  task: string;
  done?: number;
  total?: number;
}

export type ProgressListener = (progress: Progress) => void;
