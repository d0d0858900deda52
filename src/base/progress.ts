/** What a long operation is doing now. */
export interface Progress {
  task: string;
  done?: number;
  total?: number;
  /** True from when a program may ask the user something on the terminal, and false once it no longer can. */
  mayPrompt?: boolean;
}

export type ProgressListener = (progress: Progress) => void;

/** Lends the terminal to a program that may ask for a password. The function that it returns takes it back. */
export function lendTerminal(onProgress: ProgressListener, task: string): () => void {
  let isLent = true;
  onProgress({ task, mayPrompt: true });
  return () => {
    if (isLent) onProgress({ task, mayPrompt: false });
    isLent = false;
  };
}
