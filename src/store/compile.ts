import {
  type BinaryOperationNode,
  createQueryId,
  type DeleteQueryNode,
  type InsertQueryNode,
  OperatorNode,
  type RootOperationNode,
  type SelectModifierNode,
  type SelectQueryNode,
  SqliteQueryCompiler,
  type UpdateQueryNode,
  ValueNode,
  type WhereNode,
} from "kysely";
import type { Dialect, Param, Reader } from "./contract.js";
import { Scope } from "./scope.js";

/** Stands in a query for one of its arguments, or for a field of one. */
export class Placeholder {
  constructor(
    /** Its place among the values that `bind` is given. */
    readonly index: number,
    readonly list?: "text" | "integer" | "empty",
  ) {}
}

/** Stands for the value of a filter that was not given. */
export const ANY_VALUE = Symbol("any value");

export interface Statement {
  readonly sql: string;
  bind(values: readonly unknown[], tenant: string | undefined): Param[];
}

/** Whose rows a statement reaches. One statement serves all named tenants. */
export type Reach = "default tenant" | "named tenant" | "all tenants";

export function reachOf({ tenant, isAcrossTenants }: Reader): Reach {
  return isAcrossTenants ? "all tenants" : tenant ? "named tenant" : "default tenant";
}

const TENANT = Symbol("the reader's tenant");

/**
 * Every query of every table passes through here as a syntax tree, with its joins and subqueries, once for each
 * dialect and reach. So this is where it is confined to one tenant, and no query can forget that.
 */
export function compile(query: RootOperationNode, dialect: Dialect, reach: Reach): Statement {
  const named = reach === "named tenant" ? ValueNode.create(TENANT) : undefined;
  const scope = reach === "all tenants" ? undefined : new Scope(dialect.name, named);
  const { sql, parameters } = new Compiler(dialect, scope).compileQuery(query, createQueryId());
  const binders = [...parameters] as Array<(values: readonly unknown[], tenant: string | undefined) => Param>;
  return { sql, bind: (values, tenant) => binders.map((bind) => bind(values, tenant)) };
}

/** PostgreSQL reads all of SQLite's syntax that the queries use, and the store numbers the `?`s for it. */
class Compiler extends SqliteQueryCompiler {
  private isInWhere = false;

  constructor(
    private readonly dialect: Dialect,
    private readonly scope: Scope | undefined,
  ) {
    super();
  }

  protected override visitSelectQuery(node: SelectQueryNode): void {
    super.visitSelectQuery(this.scope?.select(node) ?? node);
  }

  protected override visitInsertQuery(node: InsertQueryNode): void {
    super.visitInsertQuery(this.scope?.insert(node) ?? node);
  }

  protected override visitUpdateQuery(node: UpdateQueryNode): void {
    super.visitUpdateQuery(this.scope?.update(node) ?? node);
  }

  protected override visitDeleteQuery(node: DeleteQueryNode): void {
    super.visitDeleteQuery(this.scope?.delete(node) ?? node);
  }

  protected override visitMergeQuery(): void {
    throw new TypeError("MERGE cannot be scoped to a tenant, and SQLite lacks it.");
  }

  /** A constant goes into the text, where the planner can match it to a partial index. */
  protected override appendValue(value: unknown): void {
    if (value === TENANT) super.appendValue((_values: unknown[], tenant: string) => tenant);
    else if (!(value instanceof Placeholder)) this.appendImmediateValue(value);
    else if (this.isInWhere) super.appendValue((values: unknown[]) => withoutNul(values[value.index]));
    else super.appendValue((values: unknown[]) => values[value.index]);
  }

  protected override visitWhere(node: WhereNode): void {
    const { isInWhere } = this;
    this.isInWhere = true;
    super.visitWhere(node);
    this.isInWhere = isInWhere;
  }

  protected override visitBinaryOperation(node: BinaryOperationNode): void {
    const value = ValueNode.is(node.rightOperand) ? node.rightOperand.value : undefined;
    if (value === ANY_VALUE) this.append("1 = 1");
    else if (!(value instanceof Placeholder && value.list)) super.visitBinaryOperation(node);
    else if (!OperatorNode.is(node.operator) || node.operator.operator !== "in")
      throw new TypeError('A list needs "in".');
    else if (value.list === "empty") this.append("1 = 0");
    else {
      this.visitNode(node.leftOperand);
      this.append(this.dialect.inList("", value.list));
      this.addParameter((values: unknown[]) => JSON.stringify(values[value.index]));
    }
  }

  protected override visitSelectModifier(node: SelectModifierNode): void {
    if (node.modifier === "ForUpdate") this.append(this.dialect.forUpdate);
    else super.visitSelectModifier(node);
  }
}

/** PostgreSQL refuses NUL in text. No stored text has one, so a search for it should simply find nothing. */
function withoutNul(value: unknown): unknown {
  return typeof value === "string" && value.includes("\0") ? value.replaceAll("\0", "\ufffd") : value;
}
