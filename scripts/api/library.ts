import { readFileSync } from "node:fs";
import { resolve } from "node:path";
import { SyntaxKind } from "typescript/ast";
import { API, type Checker, type Symbol as Named, SymbolFlags, type Type } from "typescript/sync";

const SOURCE = resolve("src").toLowerCase();
/** Anonymous types are named by their path, and may be recursive. */
const DEEPEST = 6;

/** A line for each export, and for each member, parameter and literal value that can be reached from one. */
export function libraryFacts(): string[] {
  const { exports } = JSON.parse(readFileSync("package.json", "utf8")) as { exports: Record<string, Entry> };
  const entries = Object.entries(exports).flatMap(([path, entry]) =>
    typeof entry === "string" ? [] : [{ name: `handraise${path.slice(1)}`, file: sourceOf(entry) }],
  );
  const api = new API({ cwd: process.cwd() });
  try {
    const { fileNames, options } = api.parseConfigFile(resolve("tsconfig.json"));
    const { checker } = api.createProgram(fileNames, options).getProject();
    const walk = new Walk(checker);
    for (const { name, file } of entries) {
      const module = checker.getSymbolOfSourceFile(file);
      if (!module) throw new Error(`${file} is not a module.`);
      for (const symbol of checker.getExportsOfModule(module)) walk.exported(name, symbol);
    }
    return [...walk.facts].sort();
  } finally {
    api.close();
  }
}

type Entry = string | { default: string };

function sourceOf(entry: { default: string }): string {
  return resolve(entry.default.replace("./dist/", "src/").replace(/\.js$/, ".ts"));
}

function isOurs(symbol: Named | undefined): symbol is Named {
  return symbol?.declarations.some(({ path }) => String(path).toLowerCase().startsWith(SOURCE)) === true;
}

function isHidden(member: Named): boolean {
  const { modifiers = [] } = (member.valueDeclaration?.resolve() ?? {}) as { modifiers?: Array<{ kind: SyntaxKind }> };
  return /^(__@|#)/.test(member.name) || modifiers.some(({ kind }) => kind === SyntaxKind.PrivateKeyword);
}

class Walk {
  readonly facts = new Set<string>();
  private readonly seen = new Set<string>();

  constructor(private readonly checker: Checker) {}

  exported(entry: string, alias: Named): void {
    const { checker } = this;
    const symbol = alias.flags & SymbolFlags.Alias ? checker.getAliasedSymbol(alias) : alias;
    const isValue = (symbol.flags & SymbolFlags.Value) !== 0;
    this.facts.add(`"${entry}" exports ${isValue ? "" : "type "}${alias.name}`);
    if (isValue) this.describe(checker.getTypeOfSymbol(symbol), alias.name, 0);
    if (symbol.flags & SymbolFlags.Type) this.describe(checker.getDeclaredTypeOfSymbol(symbol), alias.name, 0);
  }

  private visit(type: Type, path: string, depth: number): void {
    const named = [type.getAliasSymbol(), type.getSymbol()].find(
      (symbol) => isOurs(symbol) && symbol.flags & (SymbolFlags.Interface | SymbolFlags.Class | SymbolFlags.TypeAlias),
    );
    if (type.isTypeParameter() || depth > DEEPEST) return;
    if (named) {
      const id = `${named.name} ${named.id}`;
      if (this.seen.has(id)) return;
      this.seen.add(id);
    }
    this.describe(type, named?.name ?? path, named ? 0 : depth);
  }

  private describe(type: Type, path: string, depth: number): void {
    const { checker } = this;
    if (type.isStringLiteralType()) this.facts.add(`${path} = ${JSON.stringify(type.value)}`);
    else if (type.isUnionType()) for (const member of type.getTypes()) this.visit(member, path, depth);
    else if (type.isTypeReference() && !isOurs(type.getSymbol())) {
      for (const argument of checker.getTypeArguments(type)) this.visit(argument, path, depth + 1);
    } else if (type.isObjectType() || type.isIntersectionType()) this.members(type, path, depth);
  }

  private members(type: Type, path: string, depth: number): void {
    const { checker } = this;
    for (const member of type.getProperties()) {
      if (!isOurs(member) || isHidden(member)) continue;
      this.facts.add(`${path}.${member.name}${member.flags & SymbolFlags.Optional ? "?" : ""}`);
      this.visit(checker.getTypeOfSymbol(member), `${path}.${member.name}`, depth + 1);
    }
    for (const signature of [...type.getCallSignatures(), ...type.getConstructSignatures()]) {
      for (const [index, parameter] of signature.getParameters().entries()) {
        this.facts.add(`${path}(#${index + 1})`);
        this.visit(checker.getTypeOfSymbol(parameter), `${path}(#${index + 1})`, depth + 1);
      }
      this.visit(signature.getReturnType(), `${path}()`, depth + 1);
    }
  }
}
