import { Composer } from "./composer.js";
import { listConversations, openId, showTitle } from "./conversations.js";
import { addDocuments, setUpDocuments } from "./documents.js";
import { byId, icon, iconButton, showProblem } from "./dom.js";
import { watchHealth } from "./health.js";
import { setUpKey } from "./key.js";
import { setUpSettings } from "./settings.js";
import { Thread } from "./thread.js";

// Whatever fails, in any handler, is shown above the message box.
addEventListener("unhandledrejection", (event) => {
  event.preventDefault();
  showProblem(event.reason.message);
});

const composer = new Composer((form) => thread.send(form));
const thread = new Thread({
  onBusy: (busy) => (composer.busy = busy),
  onChange: () => listConversations(),
  onTitle: showTitle,
  onUndo: (question) => composer.restore(question),
});

function showSidebar(open) {
  document.body.classList.toggle("sidebar-open", open);
  byId("toggle-sidebar").ariaExpanded = open;
  if (open) byId("new-chat").focus();
}

function navigate() {
  showSidebar(false);
  showProblem("");
  byId("message").focus();
  return thread.open(openId());
}

for (const button of document.querySelectorAll("[data-icon]")) {
  button.prepend(icon(button.dataset.icon));
  button.title = button.getAttribute("aria-label") ?? "";
}
for (const dialog of document.querySelectorAll("dialog:not(#key)")) {
  dialog.querySelector("header").append(iconButton("close", "Close", () => dialog.close()));
  dialog.setAttribute("closedby", "any");
}

byId("stop").onclick = () => thread.stop().then(() => byId("message").focus());
byId("new-chat").onclick = () => (location.hash ? (location.hash = "") : navigate());
byId("toggle-sidebar").onclick = () => showSidebar(true);
byId("backdrop").onclick = () => showSidebar(false);
addEventListener("hashchange", navigate);
addEventListener("keydown", (event) => {
  if (event.key !== "Escape" || document.querySelector("dialog[open]")) return;
  if (document.body.classList.contains("sidebar-open")) showSidebar(false);
  else if (event.target === byId("message")) thread.stop();
});

for (const type of ["dragover", "dragleave", "drop"]) {
  addEventListener(type, (event) => {
    if (!event.dataTransfer.types.includes("Files")) return;
    event.preventDefault();
    document.body.classList.toggle("dropping", type === "dragover");
    if (type !== "drop") return;
    const files = [...event.dataTransfer.files];
    if (byId("documents").open) addDocuments(files);
    else composer.attach(files);
  });
}

setUpKey();
setUpSettings();
setUpDocuments();
watchHealth();
listConversations();
navigate();
