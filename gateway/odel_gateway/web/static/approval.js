import { call, path } from "./api.js";
import { byId, element } from "./dom.js";
import { argumentLines } from "./steps.js";

/** A call that waits for a yes or a no. It never takes the focus, since an Enter meant for a message would answer it. */
export class ApprovalCard {
  #answer = element("div", { className: "answer" });
  #announcement;

  constructor({ turn_id, call_id, name, arguments: values, timeout_ms }) {
    const button = (label, approved) => {
      const onclick = async ({ detail }) => {
        // The second click of a double click may land on another card, which has moved under the pointer.
        if (detail < 2) await call("POST", path`/turns/${turn_id}/approvals/${call_id}`, { approved });
      };
      return element("button", { type: "button", className: approved ? "wide primary" : "wide", onclick }, label);
    };
    const limit = element("span", { className: "quiet" }, `No answer within ${timeout_ms / 1000} s is a no.`);
    this.#answer.append(button("Approve", true), button("Decline", false), limit);
    const title = element("h2", { id: `${call_id}-title` }, "Run ", element("code", {}, name), "?");
    const shown = element("p", { id: `${call_id}-arguments` }, argumentLines(values) || "It takes no arguments.");
    this.node = element("div", { className: "approval waiting", role: "group", tabIndex: -1 }, title, shown, this.#answer);
    this.node.setAttribute("aria-labelledby", title.id);
    this.node.setAttribute("aria-describedby", shown.id);
    this.#announcement = element("span", {}, ` ${name} waits for your approval, above the message box.`);
    byId("announcer").append(this.#announcement);
  }

  settle(outcome) {
    // The focus would be lost along with the button that has it.
    if (this.#answer.contains(document.activeElement)) this.node.focus({ preventScroll: true });
    this.#answer.replaceChildren(outcome);
    this.#announcement.remove();
    this.node.classList.remove("waiting");
  }
}
