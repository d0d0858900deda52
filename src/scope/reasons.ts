// Reasons of violations that code tells apart. Changesets store them as text.
export const READ_ONLY = "read-only";
export const OUTSIDE_SCOPE = "outside the write scope";
export const NESTED_REPOSITORY = "a nested Git repository; delete this .git to land the files beside it";
