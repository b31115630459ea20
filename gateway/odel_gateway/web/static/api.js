import { askForKey, authorization } from "./key.js";

const EVENTS = [
  "start", "transcript_progress", "transcript", "tool_call", "tool_progress", "tool_result",
  "sources", "text", "image", "audio", "notice", "done",
];

/** Every value is escaped as one part of the path. */
export const path = (parts, ...values) => String.raw(parts, ...values.map(encodeURIComponent));

/** The gateway's URLs start at its root, which a proxy may have put under a prefix. */
export const local = (url) => url.replace(/^\//, "");

export async function call(method, url, body, headers = {}) {
  const content = body instanceof FormData ? body : JSON.stringify(body);
  const request = { method, headers: { ...authorization, ...headers }, body: content };
  const response = await fetch(local(url), request).catch(() => {
    throw new Error("Odel does not answer. Check that it is running.");
  });
  if (response.status === 401) return askForKey();
  const answer = await response.json().catch(() => null);
  if (response.ok) return answer;
  const message = answer?.error?.message ?? `Odel answered with status ${response.status}.`;
  throw Object.assign(new Error(message), { status: response.status, answer });
}

export const startTurn = (url, body) => call("POST", url, body, { Prefer: "respond-async" });

/** The browser itself reconnects from the last event. Returns a function that stops listening. */
export function follow(url, onEvent, onLost) {
  const source = new EventSource(local(url));
  for (const type of EVENTS) {
    source.addEventListener(type, (message) => {
      if (type === "done") source.close();
      onEvent(JSON.parse(message.data));
    });
  }
  source.onerror = () => source.readyState === EventSource.CLOSED && onLost();
  return () => source.close();
}

export const after = (cursor) => (cursor ? path`?cursor=${cursor}` : "");
