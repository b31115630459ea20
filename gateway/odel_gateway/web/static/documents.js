import { after, call, path } from "./api.js";
import { byId, element, icon, iconButton, onFilesPicked } from "./dom.js";

const [list, report, more] = [byId("document-list"), byId("ingest-report"), byId("more-documents")];
const collectionUrl = () => path`/collections/${byId("collection").value.trim() || "default"}`;
const chosenUrl = () => `${collectionUrl()}/documents`;

export function setUpDocuments() {
  byId("open-documents").onclick = async () => {
    report.replaceChildren();
    byId("documents").showModal();
    await listDocuments();
    const { data } = await call("GET", "/collections");
    byId("collections").replaceChildren(...data.map(({ name }) => new Option(name)));
  };
  byId("collection").onchange = () => listDocuments();
  onFilesPicked(byId("add-documents"), byId("document-picker"), addDocuments);
  byId("add-link").onsubmit = async (event) => {
    event.preventDefault();
    const link = event.target.elements.link.value;
    report.replaceChildren();
    if (await add(link, `${collectionUrl()}/links`, { links: [link] })) event.target.reset();
  };
}

/** One at a time, so that each shows up when it is in, and a large folder meets no limit on a request. */
export async function addDocuments(files) {
  const url = chosenUrl();
  report.replaceChildren();
  for (const file of files) {
    const form = new FormData();
    form.set("file", file);
    await add(file.name, url, form);
  }
}

/** Resolves to whether it went in. */
async function add(name, url, body) {
  const reading = tell(`Reading ${name}…`, "quiet");
  try {
    const { notices } = await call("POST", url, body);
    for (const notice of notices) tell(notice.message, "quiet");
    return true;
  } catch (error) {
    tell(error.answer?.errors ? error.message : `${name}: ${error.message}`, "failed");
    return false;
  } finally {
    reading.remove();
    await listDocuments();
  }
}

async function listDocuments(cursor) {
  const url = chosenUrl();
  const { data, next_cursor } = await call("GET", url + after(cursor)).catch((error) => {
    // A collection exists only from its first document.
    if (error.status !== 404) tell(error.message, "failed");
    return { data: [] };
  });
  if (!cursor) list.replaceChildren();
  list.append(...data.map((stored) => row(url, stored)));
  Object.assign(more, { hidden: !next_cursor, onclick: () => listDocuments(next_cursor) });
  byId("no-documents").hidden = list.children.length > 0;
}

function row(url, { id, title, chunks }) {
  const remove = iconButton("bin", `Remove ${title}`, async () => {
    if (!confirm(`Remove “${title}” from the collection?`)) return;
    await call("DELETE", url + path`/${id}`).catch((error) => tell(error.message, "failed"));
    await listDocuments();
  });
  const size = element("span", { className: "quiet" }, `${chunks} passage${chunks === 1 ? "" : "s"}`);
  return element("li", {}, icon("file"), element("span", { className: "name" }, title), size, remove);
}

function tell(message, className) {
  return report.appendChild(element("li", { className }, message));
}
