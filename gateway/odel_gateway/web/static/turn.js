import { local } from "./api.js";
import { ApprovalCard } from "./approval.js";
import { byId, copyButton, element, icon, iconButton } from "./dom.js";
import { MarkdownView } from "./markdown.js";
import { hush, voice } from "./player.js";
import { Progress } from "./progress.js";
import { Steps } from "./steps.js";

const box = (className) => element("div", { className });
const whereabouts = ({ title, page, place }) => [title, page ? `page ${page}` : place].filter(Boolean).join(", ");

/** One question and its reply, built from the turn's events. Each event has the method of its name. */
export class TurnView {
  #words = element("p", { className: "words" });
  #steps = new Steps();
  #approvals = box("approvals");
  #progress = new Progress();
  #pictures = box("pictures");
  #sourceList = box("sources");
  #notices = box("notices");
  #actions = box("actions");
  #reply = new MarkdownView((number) => this.#citation(number));
  #sources = [];
  #citations = [];
  #waiting = new Map();

  /** `question` has `text` and `files`. `commands` has `retry` and `undo`. */
  constructor(question, commands) {
    this.question = question;
    this.commands = commands;
    this.#words.textContent = question.text;
    const attachments = element("div", { className: "attachments" }, ...question.files.map(attachment));
    const asked = element("div", { className: "question" }, attachments, this.#words);
    const answer = [this.#steps.node, this.#reply.node, this.#progress.node, this.#pictures, this.#sourceList];
    // The cards come last, so that a waiting one is in view, and is the first stop for Shift+Tab in the message box.
    const after = [this.#notices, this.#approvals, this.#actions];
    this.node = element("article", { className: "turn" }, asked, ...answer, ...after);
    this.#progress.wait(question.files.length ? "Taking it in" : "Thinking");
  }

  /** For a turn that is over, from its result and its stored calls, which hold what each call gave. */
  restore(result, calls) {
    this.sources(result);
    for (const event of [...result.tool_calls, ...result.images, ...result.notices]) this[event.type](event);
    for (const call of calls) this.tool_result(call);
    this.done(result);
  }

  transcript_progress({ position_ms, duration_ms }) {
    this.#progress.wait(`Listening: ${Math.round(position_ms / 60000)} min heard`, position_ms, duration_ms);
  }

  transcript({ text }) {
    if (!this.question.text) this.#words.append(`${text} `);
    this.#progress.wait("Thinking");
  }

  approval_needed(event) {
    const card = new ApprovalCard(event);
    this.#waiting.set(event.call_id, card);
    this.#approvals.append(card.node);
    this.#showCalls();
  }

  approval_decided({ call_id, approved }) {
    this.#waiting.get(call_id).settle(approved ? "Approved" : "Not approved");
    this.#waiting.delete(call_id);
    this.#showCalls();
  }

  tool_call(event) {
    this.#steps.begin(event);
    this.#progress.begin(event.call_id);
    this.#showCalls();
  }

  tool_progress(event) {
    this.#progress.advance(event);
    this.#showCalls();
  }

  tool_result(event) {
    this.#steps.end(event);
    this.#progress.end(event.call_id);
    this.#showCalls();
  }

  /** A later event adds to the passages of an earlier one. Which of them the reply used is known only at its end. */
  sources({ sources }) {
    this.#sources.push(...sources);
  }

  reasoning({ delta }) {
    this.#steps.reason(delta);
  }

  text({ delta }) {
    this.#progress.clear();
    this.#reply.show(this.#reply.text + delta);
  }

  image({ url, prompt, seed }) {
    const picture = element("img", { src: local(url), alt: prompt, title: `Seed ${seed}` });
    this.#pictures.append(element("a", { href: local(url), target: "_blank" }, picture));
  }

  notice({ message, failure }) {
    this.#notices.append(element("p", { className: failure ? "failed" : "" }, message));
  }

  done({ status, text, audio, sources, citations, error, timings }) {
    this.#progress.clear();
    this.#citations = citations;
    const chips = sources.map((source) =>
      this.#sourceButton(source, "chip", element("b", {}, `${source.number}`), whereabouts(source)),
    );
    this.#sourceList.replaceChildren(...chips);
    for (const card of this.#waiting.values()) card.settle("Not run: the turn ended first");
    this.#reply.show(text);
    if (error) this.notice({ message: error.message, failure: true });
    const play = () => {
      hush();
      audio.map((sentence) => sentence.url).forEach(voice());
    };
    const retry = iconButton("retry", "Retry", this.commands.retry);
    const undo = iconButton("undo", "Undo", () => this.commands.undo(this.question));
    for (const button of [retry, undo]) button.classList.add("last-only");
    const took = timings.total_ms ? `${(timings.total_ms / 1000).toFixed(1)} s` : "";
    const remark = element("span", { className: "quiet" }, status === "cancelled" ? "Stopped" : took);
    const buttons = [text && copyButton("Copy reply", () => text), audio.length && iconButton("speaker", "Play", play)];
    this.#actions.replaceChildren(...buttons.filter(Boolean), retry, undo, remark);
  }

  #showCalls() {
    this.#progress.showCalls(this.#waiting.size ? "Waiting for your approval" : "Thinking");
  }

  #citation(number) {
    const source = this.#sources.find((each) => each.number === number);
    if (!source) return null;
    return Object.assign(this.#sourceButton(source, "citation", `${number}`), {
      ariaLabel: `Source ${number}: ${whereabouts(source)}`,
    });
  }

  #sourceButton(source, className, ...label) {
    const onclick = () => {
      const quotes = this.#citations.filter((citation) => citation.source === source.number);
      byId("passage-title").textContent = whereabouts(source);
      byId("passage-text").replaceChildren(...highlighted(source.text, quotes));
      byId("passage").showModal();
    };
    return element("button", { className, onclick }, ...label);
  }
}

/** A passage, with the words marked that back the reply. */
function highlighted(text, citations) {
  const spans = citations
    .flatMap(({ quote }) => quote.split(" … "))
    .filter((words) => text.includes(words))
    .map((words) => [text.indexOf(words), text.indexOf(words) + words.length])
    .sort(([one], [other]) => one - other);
  const nodes = [];
  let done = 0;
  for (const [start, end] of spans) {
    if (end <= done) continue;
    nodes.push(text.slice(done, start), element("mark", {}, text.slice(Math.max(start, done), end)));
    done = end;
  }
  return [...nodes, text.slice(done)];
}

function attachment({ url, name, kind }) {
  const src = local(url);
  if (kind === "audio") return element("audio", { src, controls: true, preload: "metadata", ariaLabel: name });
  const link = element("a", { href: src, target: "_blank" });
  const showName = () => {
    link.className = "chip";
    link.replaceChildren(icon("file"), name);
  };
  // Most browsers cannot show HEIC or TIFF.
  if (kind === "image") link.append(element("img", { src, alt: name, onerror: showName }));
  else showName();
  return link;
}
