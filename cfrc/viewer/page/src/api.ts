// Requests to the server.

export type Query = Record<string, string | number | boolean | string[] | null | undefined>;
export type Answer<T> = { result: T; warnings: string[] };

export class Refusal extends Error {
  constructor(
    message: string,
    readonly kind = "",
  ) {
    super(message);
  }
}

const REMEMBERED = 150;
const pending = new Map<string, Promise<Answer<unknown>>>();
const arrived = new Map<string, Answer<unknown>>();

export function queryText(query: Query): string {
  const pairs = Object.entries(query).flatMap(([name, value]) =>
    value == null ? [] : [value].flat().map((each) => [name, String(each)]),
  );
  return new URLSearchParams(pairs).toString();
}

export const url = (path: string, query: Query = {}) => `${path}?${queryText(query)}`;

export async function request<T>(path: string, body?: object): Promise<Answer<T>> {
  const headers = { "content-type": "application/json" };
  const sent = body && { method: "POST", headers, body: JSON.stringify(body) };
  const response = await fetch(`/api/${path}`, sent).catch(() => {
    throw new Refusal("The server has stopped. Run cfrc view again, and open the new address.");
  });
  if (response.headers.get("content-type") !== headers["content-type"]) {
    throw new Refusal(await response.text());
  }
  const answer = await response.json();
  if (response.ok) return answer;
  throw new Refusal(answer.error?.message ?? "The address makes no sense.", answer.error?.kind);
}

export const post = async <T>(path: string, body: object) => (await request<T>(path, body)).result;

/** Only an answer about one version of a file stays true, and so is remembered. */
export function get<T>(path: string): Promise<Answer<T>> {
  if (!new URLSearchParams(path.split("?")[1]).has("version")) return request(path);
  const asked = pending.get(path) ?? request<T>(path);
  if (!pending.has(path)) {
    pending.set(path, asked);
    asked.then(
      (answer) => arrived.set(path, answer),
      () => pending.delete(path),
    );
    for (const oldest of [...pending.keys()].slice(0, -REMEMBERED)) {
      pending.delete(oldest);
      arrived.delete(oldest);
    }
  }
  return asked as Promise<Answer<T>>;
}

export const remembered = <T>(path: string) => arrived.get(path) as Answer<T> | undefined;
