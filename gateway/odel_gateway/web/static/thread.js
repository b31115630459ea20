// The open conversation.
import { call, follow, path, startChat, startTurn } from "./api.js";
import { byId, showProblem } from "./dom.js";
import { hush, voice } from "./player.js";
import { TurnView } from "./turn.js";

const RECONNECT_MS = 2000;
const [turns, scroller] = [byId("turns"), byId("scroller")];

export class Thread {
  id = null;
  #running = null;
  #openings = 0;

  /** `hooks` has `onBusy(busy)`, `onChange()`, `onTitle(title)` and `onUndo(question)`. */
  constructor(hooks) {
    this.hooks = hooks;
    this.commands = { retry: () => this.#retry(), undo: (question) => this.#undo(question) };
    let atEnd = true;
    let lastTop = 0;
    scroller.onscroll = () => {
      const gap = scroller.scrollHeight - scroller.scrollTop - scroller.clientHeight;
      // Only the reader scrolls up. A gap alone may just be new content.
      atEnd = gap < 30 || (atEnd && scroller.scrollTop >= lastTop);
      lastTop = scroller.scrollTop;
    };
    this.toEnd = () => {
      atEnd = true;
      scroller.scrollTop = lastTop = scroller.scrollHeight - scroller.clientHeight;
    };
    const sizes = new ResizeObserver(() => atEnd && this.toEnd());
    for (const node of [turns, scroller]) sizes.observe(node);
  }

  async open(id) {
    const opening = ++this.#openings;
    this.#detach();
    hush();
    this.id = id;
    turns.replaceChildren();
    byId("announcer").replaceChildren();
    this.hooks.onTitle(null);
    if (!id) return;
    const { title, messages } = await call("GET", path`/conversations/${id}`);
    const questions = messages.filter((message) => message.role === "user");
    const infos = await Promise.all(questions.map((question) => call("GET", path`/turns/${question.turn_id}`)));
    if (opening !== this.#openings) return;
    this.hooks.onTitle(title);
    questions.forEach((question, place) => {
      const { id: turn_id, events_url, result } = infos[place];
      const calls = messages.filter((message) => message.turn_id === turn_id).flatMap((message) => message.tool_calls);
      if (result) this.#add(question).restore(result, calls);
      else this.#attend(this.#add(question), { turn_id, events_url });
    });
  }

  /** Resolves once the turn is accepted. */
  async send(form) {
    const opening = this.#openings;
    if (this.id) form.set("conversation_id", this.id);
    // So that the reply goes on through a reload, or while another conversation is open.
    form.set("background", true);
    const start = await startChat(form);
    if (opening === this.#openings) {
      this.id = start.conversation_id;
      history.replaceState(null, "", path`#${this.id}`);
      this.#attend(this.#add({ text: form.get("message").trim(), files: start.attachments }), start, voice());
    }
    this.hooks.onChange();
  }

  async stop() {
    hush();
    if (this.#running) await call("POST", path`/turns/${this.#running.turnId}/cancel`);
  }

  async #retry() {
    const [opening, last] = [this.#openings, turns.lastChild];
    hush();
    showProblem("");
    const start = await startTurn(path`/conversations/${this.id}/retry`);
    if (opening !== this.#openings) return;
    last.remove();
    this.#attend(this.#add(last.question), start, voice());
  }

  async #undo(question) {
    const last = turns.lastChild;
    hush();
    await call("POST", path`/conversations/${this.id}/undo`);
    last.remove();
    this.hooks.onUndo(question);
  }

  #add(question) {
    const view = new TurnView(question, this.commands);
    turns.append(Object.assign(view.node, { question }));
    this.toEnd();
    return view;
  }

  /** Without `say`, as after a reload, the sentences that were heard already are not played again. */
  #attend(view, { turn_id, events_url }, say) {
    const onEvent = (event) => {
      view[event.type]?.(event);
      if (event.type === "audio") say?.(event.url);
      if (event.type !== "done") return;
      byId("announcer").textContent = event.text;
      this.#detach();
      this.hooks.onChange();
    };
    const onLost = () => setTimeout(() => this.#running?.turnId === turn_id && this.open(this.id), RECONNECT_MS);
    this.#running = { turnId: turn_id, leave: follow(events_url, onEvent, onLost) };
    this.hooks.onBusy(true);
  }

  #detach() {
    this.#running?.leave();
    this.#running = null;
    this.hooks.onBusy(false);
  }
}
