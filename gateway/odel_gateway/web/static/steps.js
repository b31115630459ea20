import { element } from "./dom.js";

const LABELS = {
  generate_image: "Drawing",
  edit_image: "Editing the picture",
  look_at_image: "Looking at the picture",
  search_documents: "Searching your documents",
  speak: "Speaking",
  calculate: "Calculating",
  read_page: "Reading a web page",
  search_web: "Searching the web",
  remember: "Remembering",
  forget: "Forgetting",
};

const spelledOut = (character) => `\\u{${character.codePointAt(0).toString(16)}}`;

/** Characters that are invisible, or that reorder the text around them, could disguise what a call does. */
export function argumentLines(values) {
  const lines = Object.entries(values).map(([key, value]) => `${key}: ${JSON.stringify(value)}`);
  return lines.map((line) => line.replace(/[\p{C}\p{Zl}\p{Zp}]/gu, spelledOut)).join("\n");
}

/** What the model thought and called on the way to its reply, each folded. */
export class Steps {
  node = element("div", { className: "steps" });
  #calls = new Map();

  reason(delta) {
    if (!this.node.lastChild?.matches(".reasoning")) this.#add("Reasoning", "").className = "reasoning";
    this.node.lastChild.lastChild.append(delta);
  }

  begin({ call_id, name, arguments: values }) {
    const label = Object.hasOwn(LABELS, name) ? LABELS[name] : `Using ${name}`;
    this.#calls.set(call_id, this.#add(label, argumentLines(values)));
  }

  end({ call_id, ok, content }) {
    const step = this.#calls.get(call_id);
    step?.append(element("p", {}, content));
    if (!ok) step?.firstChild.append(element("span", { className: "failed" }, " failed"));
  }

  #add(label, text) {
    return this.node.appendChild(element("details", {}, element("summary", {}, label), element("p", {}, text)));
  }
}
