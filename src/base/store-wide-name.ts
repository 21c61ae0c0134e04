/** Makes a tenant's key or lock name unique among all tenants. A tenant's name has no line break. */
export function storeWideName(tenant: string | undefined, name: string): string {
  return tenant ? `${tenant}\n${name}` : name;
}
