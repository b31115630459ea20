import { call } from "./api.js";
import { copyButton, element } from "./dom.js";

const PAUSE_MS = 60;
// The only way in for markup: what the gateway has rendered and sanitised.
const policy = window.trustedTypes?.createPolicy("markdown", { createHTML: (html) => html });

/** Text that grows, shown as Markdown. One rendering is asked for at a time, of all that has come so far. */
export class MarkdownView {
  node = element("div", { className: "reply" });
  text = "";
  #shown = "";
  #busy = false;

  /** `citation` gives the button for a source's number, if there is such a source. */
  constructor(citation) {
    this.citation = citation;
  }

  async show(text) {
    this.text = text;
    if (this.#busy) return;
    this.#busy = true;
    while (this.#shown !== this.text) {
      this.#shown = this.text;
      await this.#render(this.text);
      await new Promise((resolve) => setTimeout(resolve, PAUSE_MS));
    }
    this.#busy = false;
  }

  async #render(text) {
    const rendered = await call("POST", "/markdown", { text }).catch(() => null);
    this.node.classList.toggle("plain", !rendered);
    if (!rendered) return this.node.replaceChildren(text);
    const fresh = element("div", { innerHTML: policy?.createHTML(rendered.html) ?? rendered.html });
    this.#linkCitations(fresh);
    fresh.querySelectorAll("pre").forEach(frameCode);
    fresh.querySelectorAll("pre, table").forEach((scrolls) => (scrolls.tabIndex = 0));
    // Blocks that have not changed stay, and so does a selection in them.
    const [old, blocks] = [[...this.node.childNodes], [...fresh.children]];
    let same = 0;
    while (blocks[same]?.isEqualNode(old[same] ?? null)) same++;
    old.slice(same).forEach((block) => block.remove());
    this.node.append(...blocks.slice(same));
  }

  #linkCitations(root) {
    const texts = [...root.querySelectorAll(":not(pre *, code, a)")].flatMap((parent) => [...parent.childNodes]);
    for (const node of texts.filter((child) => child instanceof Text)) {
      // The gateway puts a space before each mark, which tells it from an index such as argv[1].
      const pieces = node.data.split(/(?<= )(\[\d+\])/);
      node.replaceWith(...pieces.map((piece, place) => (place % 2 && this.citation(+piece.slice(1, -1))) || piece));
    }
  }
}

function frameCode(pre) {
  const language = element("span", {}, pre.querySelector("code")?.className.replace("language-", ""));
  const bar = element("div", {}, language, copyButton("Copy code", () => pre.textContent));
  const frame = element("div", { className: "code" }, bar);
  pre.replaceWith(frame);
  frame.append(pre);
}
