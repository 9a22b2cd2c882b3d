// Lists the cases a hundred at a time, and fills one in when it is opened. All of it is set as text.
"use strict";
const STEP = 100;
const RED = ["failed", "crashed", "timed-out"];
const byId = (id) => document.getElementById(id);
const data = JSON.parse(byId("data").textContent);
const cases = data.rows.map(([id, outcome, area, requirement, detail, more]) => (
  { id, outcome, area, requirement, detail, ...more }
));
let matches = [];

function add(parent, tag, text = "", className = "") {
  return parent.appendChild(
    Object.assign(document.createElement(tag), { textContent: text, className }));
}

function quoted(word) {
  return /^[\w@%+=:,./-]+$/.test(word) ? word : `'${word.replaceAll("'", "'\"'\"'")}'`;
}

function fill(body, item) {
  add(body, "p", `${item.requirement} ${data.requirements[item.requirement] ?? ""}`);
  if (item.detail) add(body, "pre", item.detail);
  for (const line of item.figures ?? []) add(body, "p", line, "quiet");
  if (item.picture) body.appendChild(byId(item.picture).cloneNode(true)).removeAttribute("id");
  if (item.undrawn) body.append(byId("undrawn").content.cloneNode(true));
  if (item.values) {
    body.append(byId("values").content.cloneNode(true));
    for (const row of item.values) {
      const line = add(body.querySelector("tbody"), "tr");
      row.forEach((cell) => add(line, "td", cell));
    }
  }
  if (item.digest) add(body, "p", `Digest of what was drawn: ${item.digest}`, "quiet");
  const device = item.id.split("/").pop();
  if (Object.hasOwn(data.rerun, device)) {
    add(body, "p", "To run it again:");
    const [before, after] = data.rerun[device];
    add(body, "pre", `${before} ${quoted(item.id)} ${after}`);
  }
  if (item.repro) {
    add(body, "p", "A standalone program that exits 1 while the fault is there:");
    add(body, "pre", item.repro.map((index) => data.paragraphs[index]).join("\n\n"), "repro");
  }
}

function showMore() {
  const list = byId("list");
  for (const item of matches.slice(list.children.length, list.children.length + STEP)) {
    const entry = add(list, "details");
    const summary = add(entry, "summary");
    add(summary, "span", `${data.signs[item.outcome]} ${item.outcome}`, `mark ${item.outcome}`);
    summary.append(` ${item.id}`);
    entry.addEventListener("toggle", () => fill(add(entry, "div"), item), { once: true });
    entry.open = matches.length === 1;
  }
  byId("count").textContent =
    `${matches.length.toLocaleString("en")} of ${cases.length.toLocaleString("en")} cases`;
  byId("more").hidden = list.children.length === matches.length;
}

function filter() {
  const outcome = byId("outcome").value;
  const area = byId("area").value;
  const words = byId("text").value.toLowerCase().split(/\s+/).filter(Boolean);
  matches = cases.filter((item) =>
    (!outcome || item.outcome === outcome || (outcome === "red" && RED.includes(item.outcome)))
    && (!area || item.area === area)
    && words.every((word) => `${item.id}\n${item.detail}`.toLowerCase().includes(word)));
  byId("list").replaceChildren();
  showMore();
}

for (const id of ["outcome", "area", "text"]) byId(id).addEventListener("input", filter);
byId("more").addEventListener("click", showMore);
document.addEventListener("click", (event) => {
  const button = event.target.closest("[data-find]");
  if (!button) return;
  byId("text").value = button.dataset.find;
  byId("outcome").value = button.dataset.outcome ?? "";
  byId("area").value = "";
  filter();
  byId("cases").scrollIntoView();
});
filter();
