// A module of our own to load late: in a user's bundle, `import()` of a CommonJS package gives only a default export.
export { Logger, runMigrations, runTaskListOnce } from "graphile-worker";
