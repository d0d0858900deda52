/** One field of the receipt that `git log --notes=awbs` shows on a data commit. */
export const noteField = (
  note: string,
  name: "Operation" | "Changeset" | "View" | "Label",
): string | undefined => new RegExp(`^${name}: (.*)$`, "m").exec(note)?.[1];
