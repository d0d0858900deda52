// The place in the page is its address: #section/id?name=value. So Back, reload and links all keep it.
import { signal } from "@preact/signals";

export type Params = Record<string, string | undefined>;

export interface Route {
  section: string;
  id?: string | undefined;
  params?: Params;
}

function parse(address = location.hash): Route & { params: Params } {
  const [, section, id, query] = /^#?([^/?]*)\/?([^?]*)\??(.*)/s.exec(address)!;
  return {
    section: section || "changesets",
    id: id || undefined,
    params: Object.fromEntries(new URLSearchParams(query)),
  };
}

export const route = signal(parse());

export function addressOf({ section, id, params = {} }: Route): string {
  const query = String(
    new URLSearchParams(Object.entries(params).filter((pair): pair is [string, string] => !!pair[1])),
  );
  return `#${section}${id ? `/${id}` : ""}${query && `?${query}`}`;
}

/** The present place with other parameters. */
export const withParams = (params: Params): Route => ({
  ...route.value,
  params: { ...route.value.params, ...params },
});

/** It takes effect at once, so that the next key already acts on the new place. */
export function go(to: Route, { replace = false } = {}): void {
  const address = addressOf(to);
  // A browser refuses to change the address many times a second, as a held key would.
  route.value = parse(address);
  if (replace) history.replaceState(history.state, "", address);
  else if (address !== location.hash) history.pushState(null, "", address);
}

export const setParams = (params: Params): void => go(withParams(params), { replace: true });

addEventListener("popstate", () => (route.value = parse()));
