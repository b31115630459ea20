import { element } from "./dom.js";

/** What a turn is busy with. Calls run side by side, so each that tells of its progress has a place of its own. */
export class Progress {
  node = element("div", { className: "progress" });
  #running = new Map();

  wait(activity, value, max) {
    this.node.replaceChildren(gauge(activity, value, max));
  }

  begin(callId) {
    this.#running.set(callId, null);
  }

  advance({ call_id, queue_position, step, steps, preview }) {
    const picture = preview
      ? element("img", { src: preview, alt: "Preview of the picture" })
      : this.#running.get(call_id)?.querySelector("img");
    const activity = queue_position ? `Number ${queue_position} in the queue` : `Step ${step} of ${steps}`;
    this.#running.set(call_id, gauge(activity, step, steps, picture));
  }

  end(callId) {
    this.#running.delete(callId);
  }

  /** `idle` is shown when no call runs. */
  showCalls(idle) {
    const gauges = [...this.#running.values()].filter(Boolean);
    if (gauges.length) this.node.replaceChildren(...gauges);
    else this.wait(this.#running.size ? "Working" : idle);
  }

  clear() {
    this.node.replaceChildren();
  }
}

function gauge(activity, value, max, picture) {
  const bar = max && element("progress", { max, value, ariaLabel: activity });
  return element("div", {}, picture, element("span", {}, activity), bar);
}
