import { askForKey, authorization } from "./key.js";

const EVENTS = [
  "start", "transcript_progress", "transcript", "approval_needed", "approval_decided",
  "tool_call", "tool_progress", "tool_result", "sources", "reasoning", "text", "image", "audio", "notice", "done",
];

let timeZone = Intl.DateTimeFormat().resolvedOptions().timeZone;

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

/** If the gateway does not know the browser's time zone, the turn runs in the gateway's. */
export async function startChat(form) {
  form.set("time_zone", timeZone ?? "");
  try {
    return await startTurn("/chat", form);
  } catch (error) {
    if (error.answer?.error?.param !== "time_zone") throw error;
    timeZone = null;
    form.delete("time_zone");
    return startTurn("/chat", form);
  }
}

/** JavaScript rounds a long number, such as an id, and the user would approve another than the one that is used. */
const unrounded = (_, value, context) =>
  Number.isInteger(value) && !Number.isSafeInteger(value) && JSON.rawJSON ? JSON.rawJSON(context.source) : value;

/** The browser itself reconnects from the last event. Returns a function that stops listening. */
export function follow(url, onEvent, onLost) {
  const source = new EventSource(local(url));
  for (const type of EVENTS) {
    source.addEventListener(type, (message) => {
      if (type === "done") source.close();
      onEvent(JSON.parse(message.data, type === "approval_needed" ? unrounded : undefined));
    });
  }
  source.onerror = () => source.readyState === EventSource.CLOSED && onLost();
  return () => source.close();
}

export const after = (cursor) => (cursor ? path`?cursor=${cursor}` : "");
