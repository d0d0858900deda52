/** A caller inside a run's sandbox. Its command goes on changing the workspace during each call. */
export interface SandboxedCaller {
  /** Where this process finds the whole view. A mounted view's workspace holds only what was touched. */
  files: string;
}
