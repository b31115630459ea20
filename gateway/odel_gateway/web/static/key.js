// The key is kept in this browser, and asked for when the gateway demands one.
import { byId } from "./dom.js";

const STORED = "odel.key";
const key = localStorage.getItem(STORED);

export const authorization = key ? { Authorization: `Bearer ${key}` } : {};

/** Never settles: the page loads again with the new key, so nothing of another owner's stays on it. */
export function askForKey() {
  byId("key-problem").textContent = key ? "That key is unknown or revoked." : "";
  if (!byId("key").open) byId("key").showModal();
  return new Promise(() => {});
}

export function setUpKey() {
  byId("key").oncancel = (event) => event.preventDefault();
  byId("key-form").onsubmit = (event) => {
    event.preventDefault();
    localStorage.setItem(STORED, event.target.elements.key.value.trim());
    location.reload();
  };
  byId("forget-key").hidden = !key;
  byId("forget-key").onclick = () => {
    localStorage.removeItem(STORED);
    history.replaceState(null, "", location.pathname);
    location.reload();
  };
}
