"use strict";
// Text reaches the page only as text nodes and values, never as markup.
const $ = (id) => document.getElementById(id);
const PAUSE_MS = 200, CHARACTERS_AT_ONCE = 2000, CHOICES = 5;
const WARNINGS = {
  doubtful: "The model is unsure of this one. Read it before you send it.",
  held: "No safe rewrite was found, so this was left as it was.",
};

let directions = []; // each also keeps its answers by line, and the user's corrections by sentence
let key = "", timer, asking = new AbortController(), editing = null, unsaved = false;

const direction = () => directions[$("direction").value];
const lines = () => $("input").value.split("\n");
const textOf = (edits) => edits.map(([, now]) => now).join("");
const count = (number, noun) => `${number} ${noun}${number === 1 ? "" : "s"}`;

function element(tag, properties, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children);
  return made;
}

function tell(message, isError = false) {
  Object.assign($("status"), { textContent: message, className: isError ? "error" : "" });
}

function fail(error) {
  if (error.name === "AbortError") return;
  tell(error instanceof TypeError ? "The server cannot be reached." : error.message, true);
}

async function call(path, body, signal) {
  const headers = { "Content-Type": "application/json", ...(key && { Authorization: `Bearer ${key}` }) };
  const response = await fetch(path, { method: body ? "POST" : "GET", body: JSON.stringify(body), headers, signal });
  if (response.status === 401) {
    $("unlock").hidden = false;
    $("key").select();
    throw new Error(key ? "That is not the key." : "");
  }
  if (!response.ok) throw new Error((await response.json()).error);
  return response;
}

async function review(text, nbest, signal) {
  const { model, target } = direction();
  return (await call("page/review", { text, model, to: target, nbest }, signal)).json();
}

// Only lines that have no answer yet are sent, a screenful at a time, so a long text fills in from the top.
async function follow() {
  asking.abort();
  const { signal } = (asking = new AbortController());
  const { answers } = direction();
  const missing = [...new Set(lines())].filter((line) => line.trim() && !answers.has(line));
  show();
  while (missing.length) {
    let size = 0;
    const some = [];
    while (missing.length && size < CHARACTERS_AT_ONCE) {
      size += missing[0].length;
      some.push(missing.shift());
    }
    (await review(some, 1, signal)).forEach((parts, index) => answers.set(some[index], parts));
    show();
  }
}

function marked(edits) {
  return edits.flatMap(([was, now]) =>
    was === now ? [now] : [was && element("del", { className: now && "replaced" }, was), now && element("ins", {}, now)]);
}

function sentence(part) {
  const own = direction().corrections.get(part.input);
  const status = own === undefined ? part.status : "corrected";
  const properties = { className: `sentence ${status}`, tabIndex: 0, role: "button", title: WARNINGS[status] ?? "" };
  const made = element("span", properties, ...(own === undefined ? marked(part.versions[0]) : [own]));
  made.onclick = () => getSelection().isCollapsed && edit(part, made); // a drag selects text
  made.onkeydown = (event) => {
    if (event.key !== "Enter" && event.key !== " ") return;
    event.preventDefault();
    edit(part, made);
  };
  return made;
}

const sentences = () => [...$("output").querySelectorAll(".sentence")];

function show(focus = sentences().indexOf(document.activeElement)) {
  const { answers, corrections } = direction();
  const shown = document.createDocumentFragment();
  for (const line of lines()) {
    const parts = answers.get(line)?.map((part) => (typeof part === "string" ? part : sentence(part)));
    shown.append(...(parts ?? [line.trim() ? element("span", { className: "waiting" }, line) : line]), "\n");
  }
  shown.lastChild.remove();
  $("output").replaceChildren(shown);
  sentences()[focus]?.focus();
  const waiting = !!$("output").querySelector(".waiting");
  const flagged = $("output").querySelectorAll(".doubtful, .held").length;
  $("output").ariaBusy = waiting;
  $("copy").disabled = waiting || !sentences().length;
  $("download").hidden = !corrections.size;
  $("download").textContent = `Download ${count(corrections.size, "correction")}`;
  const hint = sentences().length ? "Choose a sentence to see other wordings, or to correct it." : "";
  tell(waiting ? "Working…" : flagged ? `${count(flagged, "sentence")} to check. ${hint}` : hint);
}

function edit(part, shown) {
  const own = direction().corrections.get(part.input);
  const opened = (editing = { input: part.input, index: sentences().indexOf(shown) });
  const offered = new Set();
  const offer = (edits) => {
    const text = textOf(edits);
    if (offered.has(text)) return;
    offered.add(text);
    $("choices").append(element("button", { type: "button", dir: "auto", onclick: () => correct(text) }, ...marked(edits)));
  };
  $("original").textContent = part.input;
  Object.assign($("warning"), { textContent: WARNINGS[part.status] ?? "", hidden: !WARNINGS[part.status] });
  $("own").value = own ?? textOf(part.versions[0]);
  $("forget").hidden = own === undefined;
  $("choices").replaceChildren();
  offer(part.versions[0]);
  $("editor").showModal();
  review([part.input], CHOICES).then(([[found]]) => editing === opened && found.versions.forEach(offer), fail);
}

function correct(text) {
  const { corrections } = direction();
  if (text) corrections.set(editing.input, text);
  else corrections.delete(editing.input);
  unsaved = directions.some((each) => each.corrections.size);
  $("editor").close();
  show(editing.index);
}

async function copy() {
  const result = $("output").cloneNode(true);
  result.querySelectorAll("del").forEach((removed) => removed.remove());
  if (navigator.clipboard) await navigator.clipboard.writeText(result.textContent);
  else {
    // Over plain HTTP, only loopback gets the clipboard's API.
    document.addEventListener("copy", (event) => {
      event.clipboardData.setData("text/plain", result.textContent);
      event.preventDefault();
    }, { once: true });
    document.execCommand("copy");
  }
  tell("Copied.");
}

async function download() {
  const { source, target, corrections } = direction();
  const table = await (await call("page/corrections", { rows: [[source, target], ...corrections] })).blob();
  element("a", { href: URL.createObjectURL(table), download: "corrections.csv" }).click();
  unsaved = false;
}

function chooseModel() {
  const options = directions.map((each, index) => new Option(`${each.source} → ${each.target}`, index));
  $("direction").replaceChildren(...options.filter((_, index) => directions[index].model === $("model").value));
  chooseDirection();
}

function chooseDirection() {
  $("from").textContent = direction().source;
  $("to").textContent = direction().target;
  $("removals").hidden = direction().kind !== "rewriter";
  follow().catch(fail);
}

async function start() {
  const served = await (await call("models")).json();
  directions = served.map((each) => ({ ...each, answers: new Map(), corrections: new Map() }));
  $("model").replaceChildren(...[...new Set(served.map((each) => each.model))].map((name) => new Option(name, name)));
  $("unlock").hidden = true;
  $("input").focus();
  chooseModel();
}

$("input").oninput = () => {
  clearTimeout(timer);
  $("copy").disabled = true;
  timer = setTimeout(() => direction() && follow().catch(fail), PAUSE_MS);
};
$("model").onchange = chooseModel;
$("direction").onchange = chooseDirection;
$("copy").onclick = () => copy().catch(fail);
$("download").onclick = () => download().catch(fail);
$("cancel").onclick = () => $("editor").close();
$("forget").onclick = () => correct("");
$("editor").onsubmit = (event) => {
  event.preventDefault();
  correct($("own").value.trim());
};
$("own").onkeydown = (event) => {
  if (event.key !== "Enter" || event.shiftKey || event.isComposing) return;
  event.preventDefault();
  $("own").form.requestSubmit();
};
$("unlock").onsubmit = (event) => {
  event.preventDefault();
  key = $("key").value.trim();
  start().catch(fail);
};
onbeforeunload = (event) => {
  if (unsaved) event.preventDefault();
};
start().catch(fail);
