import { badge, byId, draw, element, quiet, request, spent } from "./common.js";
import { timeline } from "./timeline.js";
import { showTranscript } from "./transcript.js";

// In a busy namespace the page rests between two drawings, for longer if they are slow.
const LEAST_REST_MS = 50;
const REST_PER_WORK = 3;
const LONGEST_REST_MS = 1000;
const RETRIABLE = ["Failed", "Cancelled", "Lost"];
const OPEN = ["Pending", "Running", "Waiting"];

let newestRefresh = 0;

// The address says what is shown: #NAMESPACE/TASK, and /RUN unless it is the current one.
const chosen = () => location.hash.slice(1).split("/").map(encodeURIComponent);

async function refresh() {
  const turn = ++newestRefresh;
  try {
    const list = await (await request("tasks")).json();
    if (!location.hash && list.tasks.length) {
      history.replaceState(null, "", `#${list.tasks[0].namespace}/${list.tasks[0].name}`);
    }
    const [namespace, name, run] = chosen();
    drawList(list, namespace, name);
    const detail = name && (await (await request(`tasks/${namespace}/${name}`)).json());
    if (turn !== newestRefresh) return;
    byId("trouble").textContent = list.trouble ? `This may be out of date: ${list.trouble}` : "";
    byId("empty").hidden = list.count > 0;
    byId("task").hidden = !detail;
    if (detail) drawTask(detail, run);
  } catch (error) {
    byId("trouble").textContent = error.message;
    byId("task").hidden = true;
  }
}

function drawList(list, namespace, name) {
  const filter = byId("filter").value.toLowerCase();
  const tasks = list.tasks.filter((it) => `${it.namespace}/${it.name} ${it.agent} ${it.standing}`.toLowerCase().includes(filter));
  const link = (task) =>
    element(
      "a",
      { href: `#${task.namespace}/${task.name}`, ariaCurrent: task.namespace === namespace && task.name === name },
      element("span", { className: "name" }, task.name),
      badge(task.standing),
      quiet([list.namespace ? "" : task.namespace, task.agent, spent(task.usage)].filter(Boolean).join(" · ")),
    );
  const more = list.count - list.tasks.length;
  byId("scope").textContent = list.namespace || "all namespaces";
  draw("tasks", [tasks, more, namespace, name], () => [...tasks.map(link), more && quiet(`and ${more} more`)]);
}

function drawTask({ task, earlierRuns, questions }, runName) {
  const current = task.runs.find((run) => OPEN.includes(run.status.phase)) ?? task.runs.at(-1);
  const run = task.runs.find((it) => it.metadata.name === runName) ?? current;
  draw("summary", [task.name, task.standing, task.agent, task.usage], () => [
    element("h1", {}, task.name),
    badge(task.standing),
    quiet([task.agent && `Agent ${task.agent}`, spent(task.usage)].filter(Boolean).join(" · ")),
  ]);
  draw("attention", [task.obstacle, questions], () => [
    task.obstacle && element("p", { className: "card" }, task.obstacle),
    ...questions.map((it) => question(task.namespace, it)),
  ]);
  const tick = Math.floor(Date.now() / 5000);
  draw("timeline", [task, run, tick], () => [earlierRuns && quiet(`${earlierRuns} earlier Runs`), ...timeline(task, run)]);
  byId("turn").hidden = !run;
  const retried = task.runs.some((it) => it.spec.previousRun === run.metadata.name);
  if (run) draw("run", [run, retried], () => heading(run, retried));
  showTranscript(run);
}

function question(namespace, { name, uid, tool, title, command, details }) {
  const path = `approvals/${namespace}/${name}/${uid}`;
  return element(
    "div",
    { className: "card question" },
    element("strong", {}, `The agent asks${tool && ` to ${tool}`}`),
    title !== command && element("span", {}, title),
    [command, details].filter(Boolean).map((text) => element("pre", {}, text)),
    element("div", {}, button("Approve", `${path}/Allow`, "primary"), button("Deny", `${path}/Deny`)),
  );
}

function heading({ metadata, status }, retried) {
  const path = `runs/${metadata.namespace}/${metadata.name}`;
  return [
    element("h2", {}, `Run ${metadata.name}`),
    badge(status.phase),
    quiet(spent(status.usage)),
    OPEN.includes(status.phase) && button("Cancel", `${path}/cancel`),
    RETRIABLE.includes(status.phase) && !retried && button("Retry", `${path}/retry`, "primary"),
    !["Succeeded", "Waiting"].includes(status.phase) && element("p", { className: "quiet" }, status.message),
  ];
}

function button(label, path, className = "") {
  async function onclick({ target }) {
    target.disabled = true;
    byId("refusal").textContent = "";
    try {
      await request(path, { method: "POST" });
    } catch (error) {
      byId("refusal").textContent = error.message;
      target.disabled = false;
    }
  }
  return element("button", { className, onclick }, label);
}

addEventListener("hashchange", () => {
  // A pasted address of a dashboard that was started again on this port.
  if (location.hash.startsWith("#key=")) return location.reload();
  byId("refusal").textContent = "";
  refresh();
});
byId("filter").addEventListener("input", refresh);
const rest = (ms) => new Promise((wake) => setTimeout(wake, ms));
for (let seen = 0; ; ) {
  const began = performance.now();
  await refresh();
  await rest(Math.min(Math.max(LEAST_REST_MS, REST_PER_WORK * (performance.now() - began)), LONGEST_REST_MS));
  try {
    seen = await (await request(`changes/${seen}`)).json();
  } catch {
    // The next refresh says why.
    await rest(LONGEST_REST_MS);
  }
}
