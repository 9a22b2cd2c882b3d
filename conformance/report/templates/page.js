// Lists the cases a hundred at a time, and fills one in when it is opened. All of it is set as text.
// The address after "#" is the only state: the filters and the list are both made from it.
const STEP = 100;
const RED = ["failed", "crashed", "timed-out"];
const CONTROLS = ["outcome", "area", "op", "dtype", "device", "text"];
// Filters that only links set.
const LINKED = ["case", "cause", "reason"];
const byId = (id) => document.getElementById(id);
const data = JSON.parse(byId("data").textContent);
const [names, defects] = [data.names, data.defects].map((table) => new Map(Object.entries(table)));
const cases = data.rows.map(([id, outcome, area, detail, more]) => {
  const [requirement, , op, dtype, , ...device] = id.split("/");
  return {
    id, requirement, op: more.scenario ?? op, dtype, device: device.join("/"), ...more,
    outcome: data.texts[outcome], area: data.texts[area], detail: data.texts[detail],
  };
});
let matches = [];
let listed = null;

function add(parent, tag, text = "", className = "") {
  return parent.appendChild(
    Object.assign(document.createElement(tag), { textContent: text, className }));
}

function quoted(word) {
  return /^[\w@%+=:,./-]+$/.test(word) ? word : `'${word.replaceAll("'", "'\"'\"'")}'`;
}

function copyButton(parent, title, text) {
  const button = add(parent, "button", title);
  button.addEventListener("click", async () => {
    try {
      await navigator.clipboard.writeText(text);
      button.textContent = "Copied";
      setTimeout(() => { button.textContent = title; }, 1500);
    } catch {  // a page that is served over plain HTTP has no clipboard
      getSelection().selectAllChildren(add(parent, "pre", text));
      button.textContent = "Selected: press Ctrl+C";
    }
  });
}

const program = (item) => item.repro.map((index) => data.texts[index]).join("\n\n");

function programButtons(parent, item) {
  const text = program(item);
  let end = "END";
  while (text.includes(end)) end += "_";
  copyButton(parent, "Copy the program", text);
  copyButton(parent, "Copy it as a shell command", `${data.variables}python - <<'${end}'\n${text.trimEnd()}\n${end}\n`);
}

function defectLine(parent, name) {
  const [title, upstream] = defects.get(name) ?? [""];
  const line = add(parent, "p", `Known defect ${name}: ${title}. `);
  if (upstream) add(line, "a", "Upstream report").href = upstream;
}

function fill(body, item) {
  const about = add(body, "p", `${item.requirement} ${data.requirements[item.requirement] ?? ""} `);
  add(about, "a", "Link to this case").href = `#${new URLSearchParams({ case: item.id })}`;
  for (const name of item.defects ?? []) defectLine(body, name);
  if (item.detail) add(body, "pre", item.detail);
  drawFault(body, item);
  if (item.digest) add(body, "p", `Digest of what was drawn: ${item.digest}`, "quiet");
  if (Object.hasOwn(data.rerun, item.device)) {
    const [before, after] = data.rerun[item.device];
    const command = `${before} ${quoted(item.id)} ${after}`;
    copyButton(add(body, "p", "To run it again: "), "Copy the command", command);
    add(body, "pre", command);
  }
  if (item.repro) {
    programButtons(add(body, "p", "A standalone program that exits 1 while the fault is there: "), item);
    add(body, "pre", program(item), "repro");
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
    summary.addEventListener("click", () => remember(entry.open ? "" : item.id));
    entry.open = matches.length === 1 || item.id === address().get("open");
  }
  byId("count").textContent =
    `${matches.length.toLocaleString("en")} of ${cases.length.toLocaleString("en")} cases`;
  byId("more").hidden = list.children.length === matches.length;
}

// A defect's id matches whole. Any other word is an alias of an op or a dtype, or a piece of text.
function matcher(word) {
  if (/^[a-z]\d+$/.test(word) && defects.has(word.toUpperCase())) {
    return (item) => item.defects?.includes(word.toUpperCase());
  }
  const meant = names.get(word) ?? names.get(`paddle.${word}`) ?? names.get(word.replace(new RegExp(data.namespace), "")) ?? [];
  return (item) => meant.includes(item.op) || meant.includes(item.dtype)
    || (item.words ??= `${item.id}\n${item.detail}`.toLowerCase()).includes(word);
}

function tests(state) {
  const equal = { case: "id" };
  return [...CONTROLS, ...LINKED].filter((key) => state.get(key)).flatMap((key) => {
    const wanted = state.get(key);
    if (key === "text") return wanted.toLowerCase().split(/\s+/).filter(Boolean).map(matcher);
    if (key === "outcome" && wanted === "red") return (item) => RED.includes(item.outcome);
    return (item) => `${item[equal[key] ?? key]}` === wanted;
  });
}

const address = () => new URLSearchParams(location.hash.slice(1));

// The case that is open is part of the address, but no step of the history.
function remember(id) {
  const state = address();
  id ? state.set("open", id) : state.delete("open");
  history.replaceState(null, "", `#${state}`);
}

function show() {
  const state = address();
  for (const key of CONTROLS) {
    if (byId(key).value !== (state.get(key) ?? "")) byId(key).value = state.get(key) ?? "";
  }
  const filters = tests(state);
  const wanted = JSON.stringify([...CONTROLS, ...LINKED, "open"].map((key) => state.get(key)));
  byId("clear").disabled = !filters.length;
  if (wanted === listed) return;
  listed = wanted;
  matches = cases.filter((item) => filters.every((test) => test(item)));
  byId("linked").textContent = LINKED.filter((key) => state.get(key)).map((key) => `Only the ${key} ${state.get(key)}.`).join(" ");
  byId("meanings").replaceChildren();
  if (state.get("op")) {
    new Set(matches.flatMap((item) => item.defects ?? [])).forEach((name) => defectLine(byId("meanings"), name));
  }
  byId("list").replaceChildren();
  const open = matches.findIndex((item) => item.id === state.get("open"));
  do showMore(); while (byId("list").children.length <= open);
}

function jump() {
  show();
  const section = byId(location.hash.slice(1));
  const target = section ?? (location.hash.includes("=") && byId("cases"));
  if (!target) return;
  const opened = !section && address().has("open") && document.querySelector("#list details[open] summary");
  (opened || target).scrollIntoView();
  (opened || target.querySelector("h2"))?.focus({ preventScroll: true });
}

// A run of keystrokes is one step of the history.
let typing = false;
function choose(event) {
  const state = new URLSearchParams(CONTROLS.map((key) => [key, byId(key).value]).filter(([, value]) => value));
  const again = typing && event.target.id === "text";
  history[again ? "replaceState" : "pushState"](null, "", `#${state}`);
  typing = event.target.id === "text";
  show();
}

for (const id of CONTROLS) byId(id).addEventListener("input", choose);
byId("more").addEventListener("click", showMore);
byId("clear").addEventListener("click", () => {
  history.pushState(null, "", "#cases");
  typing = false;
  jump();
});
addEventListener("hashchange", () => {
  typing = false;
  jump();
});
addEventListener("pageshow", show);
// A link to the present address changes nothing, but should still lead there.
document.addEventListener("click", (event) => {
  if (event.target.closest("a")?.href === location.href) setTimeout(jump);
});
const leads = new Map(cases.filter((item) => item.cause).map((item) => [item.id, item]));
for (const slot of document.querySelectorAll("[data-lead]")) {
  const item = leads.get(slot.dataset.lead);
  if (!slot.hasAttribute("data-plain")) drawFault(slot, item, 1);
  if (item.repro) programButtons(add(slot, "div"), item);
}
jump();
