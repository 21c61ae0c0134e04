import {
  AliasNode,
  ColumnNode,
  type DeleteQueryNode,
  IdentifierNode,
  type InsertQueryNode,
  type JoinNode,
  type OnConflictNode,
  OnNode,
  type OperationNode,
  RawNode,
  SelectionNode,
  SelectQueryNode,
  TableNode,
  type UpdateQueryNode,
  ValueListNode,
  ValueNode,
  type ValuesItemNode,
  ValuesNode,
  WhereNode,
} from "kysely";
import type { Dialect } from "./contract.js";

/** The operator's tables. Every other table has a `tenant` column, and a query of one that lacks it fails. */
export const STORE_WIDE_TABLES: ReadonlySet<string> = new Set(["channels", "sources"]);

const TENANT = ColumnNode.create("tenant");

/** Rewrites one statement, without its subqueries, so that it reads and writes the rows of one tenant. */
export class Scope {
  private readonly value: OperationNode;

  /** `named` stands for the tenant's name. Without it, this is the default tenant, whose name is empty. */
  constructor(
    private readonly dialect: Dialect["name"],
    private readonly named?: OperationNode,
  ) {
    // Given a bare parameter that might match a partial index, SQLite plans the statement again for each value.
    this.value = named ? RawNode.create(["cast(", " as text)"], [named]) : RawNode.createWithSql("''");
  }

  select(node: SelectQueryNode): SelectQueryNode {
    return this.confine(node, node.from?.froms ?? []);
  }

  update(node: UpdateQueryNode): UpdateQueryNode {
    return this.confine(node, [node.table, ...(node.from?.froms ?? [])]);
  }

  delete(node: DeleteQueryNode): DeleteQueryNode {
    return this.confine(node, [...node.from.froms, ...(node.using?.tables ?? [])]);
  }

  insert(node: InsertQueryNode): InsertQueryNode {
    const name = scopedName(node.into);
    if (!name) return node;
    const { values, columns = [], onConflict } = node;
    if (columns.some(({ column }) => column.name === "tenant"))
      throw new TypeError(`A row of ${name} must not name its tenant, which is the transaction's.`);
    return {
      ...node,
      columns: [...columns, TENANT],
      values: this.withTenant(values),
      onConflict: onConflict && this.onConflict(onConflict, name),
    };
  }

  private withTenant(values: OperationNode | undefined): OperationNode {
    if (values && SelectQueryNode.is(values))
      return SelectQueryNode.cloneWithSelections(values, [SelectionNode.create(this.value as never)]);
    if (!values || !ValuesNode.is(values)) throw new TypeError("An insert needs values or a query.");
    const nodesOf = (row: ValuesItemNode): readonly OperationNode[] =>
      ValueListNode.is(row) ? row.values : row.values.map(ValueNode.create);
    return ValuesNode.create(values.values.map((row) => ValueListNode.create([...nodesOf(row), this.value])));
  }

  /** A key that holds another record's id is unique in the whole store. Any other key includes the tenant. */
  private onConflict(node: OnConflictNode, name: string): OnConflictNode {
    const isByName = node.columns?.every(({ column }) => !column.name.endsWith("_id"));
    return {
      ...node,
      columns: isByName ? [TENANT, ...(node.columns ?? [])] : node.columns,
      updateWhere: node.updates && WhereNode.create(this.and(node.updateWhere?.where, [name])),
    };
  }

  private confine<Node extends { where?: WhereNode; joins?: readonly JoinNode[] }>(
    node: Node,
    sources: ReadonlyArray<OperationNode | undefined>,
  ): Node {
    const names = sources.flatMap((source) => scopedName(source) ?? []);
    const joins = node.joins?.map((join): JoinNode => {
      if (/Right|Full/.test(join.joinType)) throw new TypeError("Only an inner, cross or left join can be scoped.");
      const name = scopedName(join.table);
      if (name && join.on) return { ...join, on: OnNode.create(this.and(join.on.on, [name])) };
      if (name) names.push(name);
      return join;
    });
    return {
      ...node,
      joins,
      where: names.length > 0 ? WhereNode.create(this.and(node.where?.where, names)) : node.where,
    };
  }

  private and(condition: OperationNode | undefined, names: readonly string[]): OperationNode {
    const own = names.map((name) => this.isOwn(name));
    const parts = condition ? [RawNode.create(["(", ")"], [condition]), ...own] : own;
    return RawNode.create(["", ...parts.slice(1).map(() => " and "), ""], parts);
  }

  /**
   * `<> ''` admits the partial indexes of named tenants. SQLite takes any equality to leave ten rows, so without
   * `likelihood` it would rather go through all of a tenant's rows than look up a list of ids.
   */
  private isOwn(name: string): OperationNode {
    const column = `"${name}"."tenant"`;
    if (!this.named) return RawNode.createWithSql(`${column} = ''`);
    const [before, after] = this.dialect === "sqlite" ? ["likelihood(", ", 0.001)"] : ["", ""];
    return RawNode.create([`${before}${column} = `, `${after} and ${column} <> ''`], [this.value]);
  }
}

/** What the statement calls a table that has tenants. Undefined for a store-wide table and for a subquery. */
function scopedName(source: OperationNode | undefined): string | undefined {
  if (!source) return undefined;
  if (TableNode.is(source)) {
    const { name } = source.table.identifier;
    return STORE_WIDE_TABLES.has(name) ? undefined : name;
  }
  if (SelectQueryNode.is(source)) return undefined;
  if (AliasNode.is(source) && IdentifierNode.is(source.alias)) return scopedName(source.node) && source.alias.name;
  throw new TypeError("A query reads from a table or a subquery. Anything else cannot be scoped to a tenant.");
}
